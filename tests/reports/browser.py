"""Scripts against a report in headless Chromium."""

import os
import subprocess

from lxml import html


def run_in_frame(path, script):
    """Return the result of the function body `script`, in which `page` is the document at `path`."""
    outer_path = path.resolve().with_name("outer.html")
    outer_path.write_text(f"""<iframe src="{path.name}" width="900" height="300"></iframe>
        <script>onload = () => document.title = ((page) => {{ {script} }})(frames[0].document)</script>""")
    flags = "--headless --allow-file-access-from-files --disable-background-networking"
    flags += " --no-sandbox" * (hasattr(os, "geteuid") and os.geteuid() == 0)  # The sandbox does not start as root.
    command = ["chromium", *flags.split(), "--dump-dom", outer_path.as_uri()]
    return html.fromstring(subprocess.run(command, capture_output=True, text=True, timeout=120).stdout).findtext(
        ".//title"
    )
