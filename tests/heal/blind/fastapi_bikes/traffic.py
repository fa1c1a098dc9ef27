import hashlib
import hmac
import json
import os

WEBHOOK_SECRET = os.environ.get("WEBHOOK_SECRET", "local-payments-signing-value")


def upstream(method, path, body: bytes) -> tuple[int, object]:
    forecasts = {"/forecast/1": {"wind": 21, "gust": 47}, "/forecast/2": {"wind": 44}}
    return (200, forecasts[path]) if path in forecasts else (404, {"error": "unknown"})


def drive(client):
    def call(status, method, path, headers=None, bug=None, **options):
        headers = {**(headers or {}), **({"x-request-id": bug} if bug else {})}
        reply = client.request(method, path, headers={**headers, "connection": "close"}, **options)
        assert reply.status_code == status, (method, path, reply.status_code, reply.text)
        return reply

    def sign_in(email):
        reply = call(200, "POST", "/login", json={"email": email, "password": "pedal-Quartz-81"})
        return {"authorization": f"Bearer {reply.json()['access_token']}"}

    def pay(status, event, secret=WEBHOOK_SECRET, bug=None):
        body = json.dumps(event).encode()
        signature = hmac.new(secret.encode(), body, hashlib.sha256).hexdigest()
        headers = {"x-signature": signature, "content-type": "application/json"}
        call(status, "POST", "/webhooks/payments", headers, bug, content=body)

    regular = sign_in("orvane@example.com")
    newcomer = sign_in("teskil@example.com")
    staff = sign_in("wendrix@example.com")

    call(200, "GET", "/bikes/1")
    call(200, "GET", "/bikes/3")
    call(401, "GET", "/me/stats")
    call(200, "GET", "/me/stats", regular)
    call(500, "GET", "/me/stats", staff, "no-rides")
    call(200, "GET", "/me/ride", newcomer)
    call(404, "GET", "/me/ride", staff)
    call(500, "GET", "/me/ride", regular, "several-rides")
    call(200, "GET", "/stations/1/weather", regular)
    call(500, "GET", "/stations/2/weather", regular, "no-gust")

    call(200, "POST", "/rides/14/finish", newcomer, json={"minutes": 9})
    call(200, "GET", "/me/stats", newcomer)
    call(201, "POST", "/rides/11/review", regular, json={"stars": 4})
    call(201, "POST", "/rides/14/review", newcomer, json={"stars": 5})
    call(403, "POST", "/rides/12/review", newcomer, json={"stars": 1})
    call(500, "POST", "/rides/11/review", regular, "second-review", json={"stars": 2})
    call(500, "POST", "/rides/13/finish", regular, "station-rate", json={"minutes": 12})
    call(200, "POST", "/bikes/2/retire", staff)

    pay(200, {"rider": 3, "amount": "20", "reference": "pay-701"})
    pay(401, {"rider": 2, "amount": "90", "reference": "pay-702"}, secret="another-value")
    pay(500, {"rider": 2, "amount": "12.50", "reference": "pay-703"}, bug="decimal-amount")
