"""Prometheus metrics. Labels come from our own code and settings, never from a request."""

from functools import cache

from prometheus_client import Counter, Gauge, Histogram

_REQUESTS = Counter(
    "maskgate_gateway_requests", "Gateway requests, by `ok` or the code of their error.", ["route", "outcome"]
)
_UPSTREAM_REPLIES = Counter(
    "maskgate_gateway_upstream_replies", "Replies of providers, by HTTP status.", ["upstream", "status"]
)
OPEN_STREAMS = Gauge("maskgate_gateway_open_streams", "Streams being relayed.", multiprocess_mode="livesum")
MASK_SECONDS = Histogram(
    "maskgate_gateway_mask_seconds",
    "Time from a request's last byte until it is masked and recorded.",
    buckets=(0.002, 0.01, 0.05, 0.25, 1, 5, 30),
)

requests = cache(_REQUESTS.labels)
upstream_replies = cache(_UPSTREAM_REPLIES.labels)
