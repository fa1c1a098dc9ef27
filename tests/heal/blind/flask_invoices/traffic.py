def upstream(method, path, body: bytes) -> tuple[int, object]:
    return (202, {"queued": True}) if (method, path) == ("POST", "/mail") else (404, {"error": "unknown"})


def drive(client):
    def call(status, method, path, bug=None, **options):
        reply = client.request(method, path, headers={"x-request-id": bug} if bug else {}, **options)
        assert reply.status_code == status, (method, path, reply.status_code, reply.text)

    call(401, "GET", "/invoices")
    call(401, "POST", "/login", json={"email": "drumeth@example.com", "password": "ledger-Birch-12"})
    call(200, "POST", "/login", json={"email": "drumeth@example.com", "password": "ledger-Maple-47"})
    call(200, "GET", "/clients")
    call(200, "GET", "/invoices")
    call(200, "GET", "/clients/24/balance")
    call(200, "GET", "/invoices/106")
    call(403, "GET", "/invoices/101")
    call(200, "POST", "/invoices/106/remind")

    call(200, "POST", "/login", json={"email": "isolvar@example.com", "password": "ledger-Maple-47"})
    call(200, "GET", "/clients")
    call(500, "GET", "/clients?show=archived", "archived-clients")
    call(200, "GET", "/invoices")
    call(200, "GET", "/invoices?since=2025-03-01")
    call(500, "GET", "/invoices?since=2025-02-30", "impossible-date")
    call(200, "GET", "/clients/21/balance")
    call(200, "GET", "/clients/22/balance", "void-counted")
    call(200, "GET", "/invoices/101")
    call(500, "GET", "/invoices/103", "set-in-json")
    call(200, "POST", "/invoices/101/remind")
    call(409, "POST", "/invoices/102/remind")
    call(500, "POST", "/invoices/103/remind", "no-locale")
    call(200, "DELETE", "/invoices/105/lines/5")
    call(500, "DELETE", "/invoices/105/lines/5", "line-gone")
