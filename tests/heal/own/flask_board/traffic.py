def upstream(method, path, body):
    return 404, {}


def drive(client):
    for name, method, path, body in (
        ("shown", "GET", "/posts/5", None),
        ("no-post", "GET", "/posts/99", None),
        ("no-words", "GET", "/posts/6", None),
        ("changed", "PUT", "/posts/8", {"title": "Broth", "body": "Add leeks"}),
        ("no-title", "PUT", "/posts/8", {"title": None, "body": "Add thyme"}),
        ("latest", "GET", "/posts/5/latest", None),
        ("no-reply", "GET", "/posts/8/latest", None),
        ("replied", "POST", "/posts/5/replies", {"to": 17}),
        ("no-parent", "POST", "/posts/5/replies", {"to": 41}),
    ):
        client.request(method, path, json=body, headers={"x-request-id": name})
