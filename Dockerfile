# This file has not been built or run; docs/operations.md describes the set-up that is tested.
FROM python:3.11-slim

# The third gate reads repositories with git.
RUN apt-get update \
    && apt-get install -y --no-install-recommends git openssh-client \
    && rm -rf /var/lib/apt/lists/* \
    && useradd --create-home genetree \
    && install -d -o genetree -g genetree /data

COPY . /source
RUN pip install --no-cache-dir -c /source/constraints.txt /source

USER genetree
ENV GENETREE_HOME=/data
WORKDIR /data
VOLUME /data
EXPOSE 8000
ENTRYPOINT ["genetree"]
CMD ["serve", "--host", "0.0.0.0"]
