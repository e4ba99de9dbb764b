# From the repository's root: docker build -f docker/Dockerfile -t tokenmill .
# Debian 13 works too, but its Open MPI brings 230 MB of GPU libraries.
ARG BASE=docker.io/library/debian:12-slim

FROM ${BASE} AS build
WORKDIR /source
COPY CMakeLists.txt LICENSE README.md ./
COPY cmake cmake
COPY configs configs
COPY docs docs
COPY include include
COPY src src
COPY scripts scripts
RUN scripts/build.sh \
 && cmake --install build --prefix /opt/tokenmill --component program --strip
# The packages that hold the libraries which the program links, whatever this Debian calls them.
# FFmpeg would double the image, so video files need --build-arg VIDEO=yes.
ARG VIDEO=
RUN objdump -p build/tokenmill ${VIDEO:+build/libtokenmill_video.so} \
    | awk '$1 == "NEEDED" { print "*/" $2 }' \
    | xargs dpkg-query --search | cut -d : -f 1 | sort -u > /packages

FROM ${BASE}
COPY --from=build /packages /tmp/packages
# sshd's package makes host keys. They go, since each job makes its own.
RUN apt-get update -qq \
 && DEBIAN_FRONTEND=noninteractive xargs apt-get install -qq -y --no-install-recommends \
    openmpi-bin openssh-client openssh-server python3 ca-certificates < /tmp/packages \
 && rm -rf /etc/ssh/ssh_host_* /tmp/packages /var/lib/apt/lists/* /var/cache/apt/archives/*.deb
COPY --from=build /opt/tokenmill /usr/local
COPY scripts/tokenmill_sagemaker /usr/local/lib/tokenmill/tokenmill_sagemaker
COPY docker/entry /usr/local/bin/tokenmill-entry
ENTRYPOINT ["/usr/local/bin/tokenmill-entry"]
