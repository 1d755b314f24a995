"""`python -m gpu_apriori`."""

from .cli.main import main

main()
