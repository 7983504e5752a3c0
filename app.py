"""The web app: streamlit run app.py"""

import streamlit as st
from starlette.middleware import Middleware

from hypertab.ui.navigation import PAGES
from hypertab.ui.runs.current_run import follow_link
from hypertab.ui.server.access import gate
from hypertab.ui.server.browser_keys import BrowserKeys
from hypertab.ui.server.detours import Detours
from hypertab.ui.server.lifespan import lifespan, serving_page
from hypertab.ui.server.streamlit_internals import check_streamlit
from hypertab.ui.state import keeping_tab


def main() -> None:
    st.set_page_config(page_title="HyperTab", layout="wide", initial_sidebar_state=200)
    st.html(
        "<style>.stMainBlockContainer { padding-top: 2.5rem }</style>"
    )  # so that more fits on a first screen
    page = st.navigation(
        [st.Page(page.script, title=page.title, url_path=name) for name, page in PAGES.items()]
    )
    with serving_page(), keeping_tab(gate(), page.url_path):
        follow_link()
        page.run()


check_streamlit()
app = st.App(main, lifespan=lifespan, middleware=[Middleware(Detours), Middleware(BrowserKeys)])
