"""The gpu-apriori command."""
