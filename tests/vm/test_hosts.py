"""The unit of docs/hosts.md. The guest is its own host, through real OpenSSH on loopback."""

from tests.support import manual

PAGE = "docs/hosts.md"
LOGIN = """
ssh-keygen -q -t ed25519 -N '' -f .ssh/id_ed25519
cp .ssh/id_ed25519.pub .ssh/authorized_keys
printf 'Host box\\n  HostName 127.0.0.1\\n  StrictHostKeyChecking accept-new\\n' >.ssh/config
"""


def hosts_of(status):
    return status["harness"]["hosts"]


def test_the_unit_connects_and_comes_back_after_a_lost_network_and_a_server_that_was_down(guest, hermes):
    def restarts():
        return int(guest.run("systemctl --user show --value --property=NRestarts hermes-host@box"))

    def hears_again():
        (before,) = hosts_of(hermes.status())
        hermes.watch(lambda status: hosts_of(status)[0]["receivedAt"] != before["receivedAt"])

    guest.run(f"mkdir -p .ssh .config/systemd/user{LOGIN}")
    guest.run(f"cd clone\n{manual.block(PAGE, 'ln -s')}", b"y\n")
    guest.run(manual.block(PAGE, "ssh-keygen"))
    guest.run("cat >.config/systemd/user/hermes-host@.service", manual.block(PAGE, "[Service]").encode())
    guest.run(manual.block(PAGE, "enable --now"))
    *_, status = hermes.watch(hosts_of)
    (profile,) = hosts_of(status)[0]["profiles"]
    assert (profile["companion"], profile["gateway"]["unitState"]) == ("enabled", status["gatewayState"])

    guest.run("sudo systemctl stop ssh; sudo pkill -STOP sshd-session")
    hermes.watch(lambda _: restarts() >= 3)
    guest.run("sudo pkill -9 sshd-session; sudo systemctl start ssh")
    hears_again()

    guest.run(f"PATH=~/.local/bin:$PATH\n{manual.block(PAGE, 'forget box')}")
    guest.wait_for("! pgrep -f 'hermes-status --watc[h]'")
    assert hosts_of(hermes.status()) == []
