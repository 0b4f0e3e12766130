import streamlit as st

from tobaccostream.dashboard import pages, server

app = st.App(pages.show, **server.parts())
