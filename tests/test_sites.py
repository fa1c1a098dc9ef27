import sysconfig

import msgpack._cmsgpack

from timeless import sites


def test_a_compiled_library_is_not_the_app_whatever_its_frames_call_their_file():
    assert not sites.is_app(msgpack._cmsgpack.__name__, "msgpack/_packer.pyx")
    assert sites.is_app("shop.fast", "shop/fast.pyx")


def test_a_servers_command_is_not_the_app():
    assert not sites.is_app("__main__", f"{sysconfig.get_path('scripts')}/gunicorn")
