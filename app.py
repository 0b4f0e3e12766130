from tobaccostream.dashboard.pages import show

show()
