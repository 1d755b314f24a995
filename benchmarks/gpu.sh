#!/usr/bin/env bash
# Everything that needs a GPU, in one call: tests, compute-sanitizer and the benchmark.
# Run it where a CUDA extra and the bench group are installed, with GPU_APRIORI_DATA set:
#   ./run --extra cuda12 --group bench benchmarks/gpu.sh [SUITE] [OPTIONS OF benchmarks.peers]
set -euo pipefail
cd "$(dirname "$0")/.."

python -c 'import gpu_apriori as ga; ga.apriori([[1, 2], [1]], 0.5, backend="cuda")' # Fails where the tests would skip.
python -m gpu_apriori info
python -m pytest -q -m gpu
compute-sanitizer --error-exitcode 1 python -m pytest -q -m gpu tests/counters -k "oracle and 513 or tensor_cores"
python -m benchmarks.gpu_kernels
python -m benchmarks.peers "${1:-large}" --backends cuda cpu auto --peers pyfim rusket "${@:2}"
python -m benchmarks.scoring
