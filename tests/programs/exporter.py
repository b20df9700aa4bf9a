"""An exporter on a loopback port, written with Prometheus's Python client.

usage: exporter.py PORT_FILE [REQUESTS_A_SECOND]

It listens on the port in the file; if there is no file, it picks one and writes it there. It makes
up a steady stream of requests, whose times spread from 1 ms to 2 s. /metrics is the text format
and /open is OpenMetrics. /slow never answers, /endless never stops, and /cut breaks off.
"""

import http.server
import os
import sys
import time

import prometheus_client as client
from prometheus_client.openmetrics import exposition as open_metrics

port_file, rate = sys.argv[1], float((sys.argv[2:] or [0])[0])
requests = client.Counter("app_requests", "Requests served", ["code"])
durations = client.Histogram("app_request_duration_seconds", "How long each took")
sizes = client.Summary("app_reply_bytes", "The size of each reply")
client.Gauge("app_load", "Busy workers").set(0.75)
client.Info("app_build", "The release").info({"version": '1.2 "beta"'})
client.Enum("app_state", "What it does", states=["starting", "serving"]).state("serving")
started, served = time.monotonic(), 0


def catch_up():
    global served
    while served < (time.monotonic() - started) * rate:
        served += 1
        requests.labels("500" if served % 10 == 0 else "200").inc()
        durations.observe(0.001 * 2000 ** (served * 0.6180339887 % 1))
        sizes.observe(512)


class Handler(http.server.BaseHTTPRequestHandler):
    def do_GET(self):
        if self.path == "/slow":
            time.sleep(3600)
        if self.path not in ("/metrics", "/open", "/endless", "/cut"):
            self.send_error(404)
            return
        catch_up()
        writer = open_metrics if self.path == "/open" else client
        body = writer.generate_latest(client.REGISTRY)
        self.send_response(200)
        self.send_header("Content-Type", writer.CONTENT_TYPE_LATEST)
        if self.path == "/cut":
            self.send_header("Content-Length", len(body) + 1)
        self.end_headers()
        self.wfile.write(body)
        while self.path == "/endless":
            self.wfile.write(body * 100)

    def log_message(self, *arguments):
        pass


port = int(open(port_file).read()) if os.path.exists(port_file) else 0
server = http.server.HTTPServer(("127.0.0.1", port), Handler)
server.handle_error = lambda *arguments: None
with open(port_file, "w") as file:
    file.write(str(server.server_port))
server.serve_forever()
