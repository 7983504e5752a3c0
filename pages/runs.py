from hypertab.ui.heading import heading
from hypertab.ui.runs.run_list import run_list
from hypertab.ui.runs.study_list import study_list

heading("Runs")
run_list()
study_list("Loaded studies")
