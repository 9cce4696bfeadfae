# The workers.
#   docker build -f workers/Dockerfile --target cpu -t pagefarm-worker-cpu .
#   docker build -f workers/Dockerfile --target cuda -t pagefarm-worker-cuda .

# Any Debian image whose `python` is 3.11 or newer and can make a venv.
ARG BASE=python:3.12-slim-bookworm
# `false` leaves out engine lite's fast models, for a build that can't reach their makers.
# Its default stands in the FROM lines, since buildah 1.28 would skip the stage that it names.
ARG FAST_MODELS

FROM $BASE AS sources
ENV PATH=/opt/pagefarm/bin:$PATH PIP_NO_CACHE_DIR=1
WORKDIR /src
RUN python -m venv /opt/pagefarm && pip install "pip>=26.3"
# Enough to read the dependencies, whose layers then outlast changes to the code.
COPY pyproject.toml constraints.txt LICENSE ./
COPY core/pagefarm_core/__init__.py core/pagefarm_core/
RUN touch README.md

FROM sources AS cpu-packages
RUN pip install -c constraints.txt --only-deps .

# torch's wheels bring CUDA's libraries, and the NVIDIA container runtime brings the driver.
FROM sources AS cuda-packages
# vLLM has pins of its own. For it: --build-arg EXTRA=vlm --build-arg CONSTRAINTS=/dev/null
ARG EXTRA=gpu
ARG CONSTRAINTS=constraints.txt
RUN pip install -c "$CONSTRAINTS" --only-deps ".[$EXTRA]"

# It is copied from here, since buildah 1.28 mounts a cached stage without its last layer.
FROM sources AS wheel
COPY . .
RUN pip wheel --no-deps --wheel-dir /wheel .

FROM $BASE AS runtime
# Tesseract's names for more languages: --build-arg LANGUAGE_PACKS="tam tel"
ARG LANGUAGE_PACKS
# The fonts draw pages whose own fonts aren't embedded.
RUN apt-get update \
    && apt-get install --yes --no-install-recommends fonts-liberation fonts-noto-cjk libgomp1 tini \
        tesseract-ocr $(printf 'tesseract-ocr-%s ' ara ell fas heb hin kor rus tha ukr vie $LANGUAGE_PACKS) \
    && rm -rf /var/lib/apt/lists/* \
    && useradd --uid 10001 --create-home pagefarm \
    && install -d -o pagefarm -g pagefarm /models
ENV PATH=/opt/pagefarm/bin:$PATH PYTHONUNBUFFERED=1 PAGEFARM_MODEL_DIR=/models
WORKDIR /home/pagefarm
ENTRYPOINT ["tini", "--", "pagefarm"]
CMD ["worker"]

# They are kept outside /models, where a volume would hide them.
FROM runtime AS fast-models-true
ENV PAGEFARM_LITE_MODEL_DIR=/opt/lite-models
RUN mkdir "$PAGEFARM_LITE_MODEL_DIR"

FROM runtime AS fast-models-false

FROM fast-models-${FAST_MODELS:-true} AS cuda
# Triton compiles its launchers when a kernel first runs.
RUN apt-get update \
    && apt-get install --yes --no-install-recommends gcc libc6-dev \
    && rm -rf /var/lib/apt/lists/*
COPY --from=cuda-packages /opt/pagefarm /opt/pagefarm
COPY --from=wheel /wheel /wheel
RUN pip install --no-deps /wheel/*.whl
RUN if [ -n "$PAGEFARM_LITE_MODEL_DIR" ]; then \
        pagefarm models download --engine lite && chmod -R a+rX "$PAGEFARM_LITE_MODEL_DIR"; \
    fi
ENV NVIDIA_DRIVER_CAPABILITIES=compute,utility PAGEFARM_DEVICE=cuda
# GKE mounts the driver here, and doesn't tell the loader.
ENV LD_LIBRARY_PATH=/usr/local/nvidia/lib64 PATH=$PATH:/usr/local/nvidia/bin
USER 10001

FROM fast-models-${FAST_MODELS:-true} AS cpu
COPY --from=cpu-packages /opt/pagefarm /opt/pagefarm
COPY --from=wheel /wheel /wheel
RUN pip install --no-deps /wheel/*.whl
RUN if [ -n "$PAGEFARM_LITE_MODEL_DIR" ]; then \
        pagefarm models download --engine lite && chmod -R a+rX "$PAGEFARM_LITE_MODEL_DIR"; \
    fi
USER 10001
