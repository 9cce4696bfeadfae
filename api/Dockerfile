# The API and ingestion, without MinerU, torch or onnxruntime.
#   docker build -f api/Dockerfile -t pagefarm-api .

# Any Debian image whose `python` is 3.11 or newer and can make a venv.
ARG BASE=python:3.12-slim-bookworm

FROM $BASE AS build
ENV PATH=/opt/pagefarm/bin:$PATH PIP_NO_CACHE_DIR=1
WORKDIR /src
COPY pyproject.toml constraints.txt ./
RUN python -m venv /opt/pagefarm
RUN pip install "pip>=25.1"
RUN pip install -c constraints.txt --group api
COPY . .
RUN pip install --no-deps .

FROM $BASE
# The fonts draw pages whose own fonts aren't embedded, for triage and previews.
RUN apt-get update \
    && apt-get install --yes --no-install-recommends fonts-liberation fonts-noto-cjk tini \
    && rm -rf /var/lib/apt/lists/* \
    && useradd --uid 10001 --create-home pagefarm
COPY --from=build /opt/pagefarm /opt/pagefarm
ENV PATH=/opt/pagefarm/bin:$PATH PYTHONUNBUFFERED=1
USER 10001
WORKDIR /home/pagefarm
EXPOSE 8000
ENTRYPOINT ["tini", "--", "pagefarm"]
CMD ["api", "--host", "0.0.0.0"]
