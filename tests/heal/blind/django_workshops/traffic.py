def upstream(method, path, body: bytes) -> tuple[int, object]:
    return (200, {"grade": "merit"}) if path == "/badges/34" else (404, {"error": "not graded"})


def drive(client):
    def call(status, method, path, bug=None, **options):
        headers = {"x-request-id": bug} if bug else {}
        if method == "POST" and "csrftoken" in client.cookies:
            headers["x-csrftoken"] = client.cookies["csrftoken"]
        reply = client.request(method, path, headers=headers, follow_redirects=False, **options)
        assert reply.status_code == status, (method, path, reply.status_code, reply.text)

    def sign_in(username):
        call(200, "POST", "/login", json={"username": username, "password": "kiln-Saffron-63"})

    call(302, "GET", "/me")
    call(200, "GET", "/rooms")
    call(200, "GET", "/workshops/1")
    call(200, "GET", "/workshops/2")
    call(500, "GET", "/workshops/7", "room-by-wrong-id")

    sign_in("halvorix")
    call(200, "GET", "/me")
    call(200, "POST", "/workshops/1/reschedule", json={"starts_at": "2090-06-01T10:00:00+00:00"})
    call(400, "POST", "/workshops/1/reschedule", json={"starts_at": "2001-06-01T10:00:00+00:00"})
    call(500, "POST", "/workshops/2/reschedule", "naive-time", json={"starts_at": "2090-07-04T14:30:00"})

    sign_in("pellumar")
    call(200, "GET", "/me")
    call(200, "GET", "/enrolments/34/certificate")
    call(403, "GET", "/enrolments/35/certificate")
    call(200, "POST", "/enrolments/31/cancel")
    call(409, "POST", "/enrolments/31/cancel")
    call(500, "POST", "/enrolments/33/cancel", "nobody-waiting")
    call(200, "POST", "/workshops/1/enrol", json={})

    sign_in("zendrith")
    call(500, "GET", "/me", "no-profile")
    call(500, "GET", "/enrolments/35/certificate", "not-graded")
    call(404, "POST", "/enrolments/33/cancel")
    call(404, "POST", "/workshops/7/enrol", json={"offer": "winter"})
    call(200, "POST", "/workshops/7/enrol", "percent-as-cents", json={"offer": "spring"})
