# A failed tracking job must not stop the report.
keep-going: true
# slicewise takes a lock that ends with its process, and outputs are written whole or not at
# all. So after a crash, the same command carries on.
nolock: true
rerun-incomplete: true
# The optimal scheduler costs more than these short jobs gain from it.
scheduler: greedy
