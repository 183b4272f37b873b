# From the repository's root: docker build --file deploy/Dockerfile --tag phasetrack:0.1.0 .

FROM python:3.12-slim AS build
# Such as [postgres] or [cluster].
ARG EXTRAS=""
COPY . /src
RUN python -m venv --without-pip /opt/phasetrack \
    && python -m pip --python /opt/phasetrack/bin/python install --no-cache-dir "/src${EXTRAS}" \
    && mkdir /opt/phasetrack/kernels \
    && install -m 755 /src/deploy/entrypoint.sh /opt/phasetrack/entrypoint
RUN /opt/phasetrack/entrypoint --compile

FROM python:3.12-slim
RUN useradd --uid 10001 --no-create-home phasetrack \
    && install -d -o phasetrack -m 700 /var/lib/phasetrack
COPY --from=build /opt/phasetrack /opt/phasetrack
ENV PATH=/opt/phasetrack/bin:$PATH \
    HOME=/tmp \
    PHASETRACK_LISTEN=0.0.0.0:50051 \
    PHASETRACK_HTTP=0.0.0.0:9464 \
    PHASETRACK_STORE=/var/lib/phasetrack/maps.db
USER 10001
VOLUME /var/lib/phasetrack
EXPOSE 50051 9464
ENTRYPOINT ["/opt/phasetrack/entrypoint"]
CMD ["serve"]
