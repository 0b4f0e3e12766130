"""Write a survey as tables, maps, video and a report."""
