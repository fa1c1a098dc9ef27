import json
import uuid

RATES = {"USD": 0.92, "GBP": 1.17, "CHF": 1.05}


def key(name):
    return str(uuid.uuid5(uuid.NAMESPACE_DNS, f"{name}.example.org"))


def upstream(method, path, body):
    if path == "/transfers":
        return 201, {"id": f"tr_{json.loads(body)['cents'] * 7919:x}", "state": "queued"}
    currency = path.rsplit("/", 1)[-1]
    if currency in RATES:
        return 200, {"currency": currency, "rate": RATES[currency]}
    return 404, {"error": "unknown currency"}


def drive(client):
    def call(status, method, path, who=None, body=None, bug=None):
        headers = {"connection": "close"}
        if who:
            headers["authorization"] = f"Bearer {who}"
        if bug:
            headers["x-request-id"] = bug
        response = client.request(method, path, headers=headers, json=body)
        assert response.status_code == status, (method, path, response.status_code, response.text)
        return response

    def log_in(name):
        body = {"email": f"{name}@example.org", "password": f"{name}-pass-1"}
        return call(200, "POST", "/auth/token", body=body).json()["access_token"]

    def claim(currency, cents, project="fair"):
        return {"project_id": key(project), "merchant": "Harbour hotel", "currency": currency, "amount_cents": cents}

    finance, sales, support, field = map(log_in, ("finance", "sales", "support", "field"))
    call(401, "POST", "/auth/token", body={"email": "sales@example.org", "password": "not-the-one"})

    call(200, "GET", "/projects", sales)
    call(401, "GET", "/projects")
    call(201, "POST", "/projects", finance, {"code": "lab", "title": "Test lab", "budget_cents": 90000})
    call(201, "POST", "/projects", finance, {"code": "MOVE", "title": "Office move", "budget_cents": 740000})
    call(403, "POST", "/projects", sales, {"code": "FUN", "title": "Outing", "budget_cents": 100})
    call(500, "POST", "/projects", finance, {"code": "ops", "title": "Ops 2026", "budget_cents": 150000}, "taken-code")

    call(200, "GET", "/claims", sales)
    call(200, "GET", "/claims", support)
    call(401, "GET", "/claims", "not.a.token")
    call(500, "GET", "/claims", field, bug="null-merchant")

    call(201, "POST", "/claims", sales, claim("EUR", 12000))
    call(201, "POST", "/claims", support, claim("USD", 25900))
    call(404, "POST", "/claims", sales, claim("EUR", 700, "gone"))
    call(422, "POST", "/claims", sales, claim("EUR", 0))
    call(500, "POST", "/claims", sales, claim("RMB", 88000), "unknown-currency")

    call(200, "POST", f"/claims/{key('claim1')}/pay", finance)
    call(200, "POST", f"/claims/{key('claim4')}/pay", finance)
    call(409, "POST", f"/claims/{key('claim1')}/pay", finance)
    call(403, "POST", f"/claims/{key('claim2')}/pay", sales)
    call(500, "POST", f"/claims/{key('claim3')}/pay", finance, bug="two-accounts")
