# From the repository's root: docker build -f deploy/Dockerfile -t podfate:0.1.0 .
FROM python:3.13-slim AS build
WORKDIR /source
COPY pyproject.toml constraints.txt README.md ./
COPY explorer explorer
COPY templates templates
COPY static static
RUN python -m venv /opt/podfate && /opt/podfate/bin/pip install --no-cache-dir -c constraints.txt .

FROM python:3.13-slim
COPY --from=build /opt/podfate /opt/podfate
ENV PATH=/opt/podfate/bin:$PATH PYTHONUNBUFFERED=1 OPENBLAS_NUM_THREADS=1
USER 10001:10001
EXPOSE 8000
ENTRYPOINT ["podfate"]
CMD ["web", "--host", "0.0.0.0"]
