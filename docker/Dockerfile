# From the repository's root: docker build -f docker/Dockerfile -t gpu-apriori .
FROM nvidia/cuda:12.9.1-base-ubuntu24.04

# Ubuntu drops superseded package versions, so pinning them would break the build.
# hadolint ignore=DL3008
RUN apt-get update \
    && apt-get install -y --no-install-recommends python3 python3-venv \
    && rm -rf /var/lib/apt/lists/* \
    && usermod --login analyst --home /home/analyst --move-home ubuntu

# Compiled code is cached for one kind of CPU, so the image names a kind that every AVX2 host can run.
ENV UV_PROJECT_ENVIRONMENT=/opt/venv \
    UV_NO_CACHE=1 \
    NUMBA_CACHE_DIR=/opt/numba-cache \
    NUMBA_CPU_NAME=x86-64-v3 \
    NUMBA_CPU_FEATURES=+avx2 \
    PATH=/opt/venv/bin:$PATH

WORKDIR /opt/gpu-apriori
COPY pyproject.toml uv.lock ./
RUN python3 -m venv /opt/uv \
    && /opt/uv/bin/pip install --no-cache-dir uv==0.14.0 \
    && /opt/uv/bin/uv sync --locked --no-install-project --no-dev --group notebook \
        --extra cuda12 --extra dask --extra excel --extra plot

COPY README.md LICENSE docker/precompile.py ./
COPY kernels kernels
COPY gpu_apriori gpu_apriori
# Numba checks its cache against the sources' times, which an image layer rounds to seconds.
RUN /opt/uv/bin/uv pip install --python "$UV_PROJECT_ENVIRONMENT" --no-deps . \
    && find "$UV_PROJECT_ENVIRONMENT" -path '*/gpu_apriori*' -name '*.py' -exec touch -d 2020-01-01 {} + \
    && python -P precompile.py \
    && chmod -R a+rwX "$NUMBA_CACHE_DIR"

WORKDIR /home/analyst
COPY --chown=1000:1000 examples examples
COPY --chown=1000:1000 notebooks notebooks
USER 1000
ENTRYPOINT ["gpu-apriori"]
CMD ["--help"]
