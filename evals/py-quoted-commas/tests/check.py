import subprocess
import sys
import tempfile

with tempfile.NamedTemporaryFile("w", suffix=".csv") as file:
    file.write('category,note,cents\n"rent, office","A ""big""\nroom",90000\nfood,"Tea, cake",450\nfood,Bun,50\n')
    file.flush()
    printed = subprocess.check_output([sys.executable, "-B", "report.py", file.name], text=True)
assert printed == "food: 5.00\nrent, office: 900.00\n", printed
print("All checks passed.")
