def upstream(method, path, body):
    return 202, {"scheduled": True}


def drive(client):
    def call(status, method, path, who=None, body=None, bug=None):
        headers = {"authorization": f"Token {who}"} if who else {}
        if bug:
            headers["x-request-id"] = bug
        response = client.request(method, path, headers=headers, json=body)
        assert response.status_code == status, (method, path, response.status_code, response.text)
        return response

    def log_in(name):
        return call(200, "POST", "/api/token/", body={"username": name, "password": f"{name}-pass-1"}).json()["token"]

    keeper, north, south = map(log_in, ("keeper", "plotnorth", "plotsouth"))
    call(400, "POST", "/api/token/", body={"username": "keeper", "password": "not-the-one"})

    call(200, "GET", "/tools/hammer-drill/")
    call(200, "GET", "/tools/long-ladder/")
    call(404, "GET", "/tools/lawn-mower/")
    call(500, "GET", "/tools/belt-sander/", bug="no-reviews")

    call(200, "GET", "/api/tools/", north)
    call(401, "GET", "/api/tools/")
    call(201, "POST", "/api/tools/", keeper, {"slug": "tile-cutter", "title": "Tile cutter", "deposit_cents": 3500})
    call(204, "DELETE", "/api/tools/4/", keeper)
    call(403, "DELETE", "/api/tools/5/", north)
    call(204, "DELETE", "/api/tools/5/", keeper)
    call(500, "DELETE", "/api/tools/2/", keeper, bug="lent-tool")

    call(200, "GET", "/api/loans/", north)
    call(200, "GET", "/api/loans/", south)
    call(200, "POST", "/api/loans/1/extend/", north, {"days": 3})
    call(200, "POST", "/api/loans/3/extend/", south, {})
    call(404, "POST", "/api/loans/3/extend/", north, {"days": 3})
    call(409, "POST", "/api/loans/2/extend/", north, {"days": 3})
    call(500, "POST", "/api/loans/1/extend/", north, {"days": None}, "null-days")

    call(200, "GET", "/api/loans/balance/", north)
    call(200, "GET", "/api/loans/balance/", keeper)
    call(401, "GET", "/api/loans/balance/")
    call(200, "GET", "/api/loans/balance/", south, bug="paid-fees")
