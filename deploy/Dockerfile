# One image for all seven services. From the repository's root:
#   docker build --file deploy/Dockerfile --tag byway:0.6.0 .
FROM python:3.14-slim AS build
ENV UV_COMPILE_BYTECODE=1
ENV UV_LINK_MODE=copy
WORKDIR /src
RUN python -m venv /opt/uv && /opt/uv/bin/pip install --quiet uv==0.14.1
COPY requirements.txt ./
RUN python -m venv --without-pip /opt/byway && /opt/uv/bin/uv pip install --python /opt/byway -r requirements.txt
COPY pyproject.toml README.md ./
COPY services ./services
RUN /opt/uv/bin/uv pip install --python /opt/byway --no-deps .

FROM python:3.14-slim
COPY --from=build /opt/byway /opt/byway
ENV PATH=/opt/byway/bin:$PATH
# Only /tmp need be writable. It holds the code that Numba compiles, and the gazetteer's index.
ENV HOME=/tmp
ENV XDG_CACHE_HOME=/tmp/cache
ENV NUMBA_CACHE_DIR=/tmp/numba
USER 10001:10001
ENTRYPOINT ["byway"]
CMD ["--help"]
