"""CPU per request, on demand: `python meter.py TOOL`, then lines of `ROUTE COUNT` on stdin.

The time is the whole process's, so it includes each tool's own threads. Nothing leaves the machine.
"""

import asyncio
import sys
import time

from driver import call


def with_timeless(app):
    import timeless

    def flush():
        assert timeless.flush(60)
        lost = {name: count for name, count in timeless.stats().items() if count}
        assert lost.keys() <= {"requests", "written", "sampled_out"}, lost

    return timeless.record(app, max_per_second=10**6), flush


def with_opentelemetry(app):
    from app import engine, payments
    from opentelemetry import trace
    from opentelemetry.exporter.otlp.proto.common.trace_encoder import encode_spans
    from opentelemetry.instrumentation.fastapi import FastAPIInstrumentor
    from opentelemetry.instrumentation.httpx import HTTPXClientInstrumentor
    from opentelemetry.instrumentation.sqlalchemy import SQLAlchemyInstrumentor
    from opentelemetry.sdk.trace import TracerProvider, export

    class ToFile(export.SpanExporter):
        def export(self, spans):
            with open("spans.bin", "ab") as file:
                file.write(encode_spans(spans).SerializeToString())

    trace.set_tracer_provider(provider := TracerProvider())
    provider.add_span_processor(export.BatchSpanProcessor(ToFile()))
    FastAPIInstrumentor.instrument_app(app)
    HTTPXClientInstrumentor.instrument_client(payments)
    SQLAlchemyInstrumentor().instrument(engine=engine, skip_dep_check=True)
    return app, provider.force_flush


def start_sentry():
    import sentry_sdk
    from sentry_sdk.transport import Transport

    class ToFile(Transport):
        def capture_envelope(self, envelope):
            with open("envelopes.bin", "ab") as file:
                envelope.serialize_into(file)

    sentry_sdk.init("http://dummy@127.0.0.1:9/1", transport=ToFile, traces_sample_rate=1.0)
    return sentry_sdk.flush


def set_up(tool):
    flush = start_sentry() if tool == "sentry" else int  # it has to come before the app is made
    from app import app

    return {"timeless": with_timeless, "opentelemetry": with_opentelemetry}.get(tool, lambda app: (app, flush))(app)


async def main(app, flush):
    for line in sys.stdin:
        route, count = line.split()
        began = time.process_time()
        for _ in range(int(count)):
            status, _, _ = await call(app, route)
            assert status == 200, status
        flush()
        print((time.process_time() - began) / int(count), flush=True)


if __name__ == "__main__":
    asyncio.run(main(*set_up(sys.argv[1])))
