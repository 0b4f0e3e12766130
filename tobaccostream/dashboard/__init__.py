"""The Streamlit pages. Counts run in threads of their own, outside Streamlit's reruns."""
