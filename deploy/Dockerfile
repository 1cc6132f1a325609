# Build from the top of the repository: docker build -f deploy/Dockerfile .
FROM python:3.11-slim-bookworm AS build
RUN python -m venv /opt/spankeep
ENV PATH=/opt/spankeep/bin:$PATH PIP_NO_CACHE_DIR=1
WORKDIR /source
COPY constraints.txt .
RUN pip install --no-deps --constraint constraints.txt --index-url https://download.pytorch.org/whl/cpu torch
COPY . .
RUN pip install --constraint constraints.txt ".[production,oidc]"

FROM python:3.11-slim-bookworm
RUN useradd --uid 10001 --create-home --home-dir /var/lib/spankeep spankeep && chmod 700 /var/lib/spankeep
COPY --from=build /opt/spankeep /opt/spankeep
ENV PATH=/opt/spankeep/bin:$PATH SPANKEEP_HOME=/var/lib/spankeep PYTHONUNBUFFERED=1
USER 10001
WORKDIR /var/lib/spankeep
EXPOSE 8000
ENTRYPOINT ["spankeep"]
CMD ["serve", "--bind", "0.0.0.0:8000"]
