# From the project's root: docker build -f deploy/Dockerfile -t pocketcrew .
FROM python:3.12-slim-bookworm AS build
RUN pip install --no-cache-dir uv==0.13.15
WORKDIR /src
COPY . .
RUN UV_PROJECT_ENVIRONMENT=/opt/pocketcrew UV_PYTHON_DOWNLOADS=never \
    uv sync --frozen --no-dev --no-editable --no-cache --compile-bytecode --extra browser --extra claude --extra codex

FROM python:3.12-slim-bookworm
# What your repository's set-up and checks need, beyond Python.
ARG PACKAGES="build-essential nodejs npm"
RUN apt-get update \
    && apt-get install -y --no-install-recommends bubblewrap ca-certificates chromium-headless-shell espeak-ng git \
        openssh-client tini $PACKAGES \
    && rm -rf /var/lib/apt/lists/*
COPY --from=build /opt/pocketcrew /opt/pocketcrew
# The id of whoever owns the repository, since merges are written to it.
ARG USER_ID=1000
# A link, so that the python3 on agents' PATH is not the product's.
RUN ln -s /opt/pocketcrew/bin/pocketcrew /usr/local/bin/pocketcrew \
    && useradd --create-home --non-unique --uid "$USER_ID" crew
USER crew
WORKDIR /home/crew
ENV POCKETCREW_HOST=0.0.0.0
VOLUME /home/crew
EXPOSE 7457
# tini passes SIGTERM to pocketcrew alone, and reaps what commands leave behind.
ENTRYPOINT ["tini", "--", "pocketcrew"]
CMD ["up", "/repository"]
