# What a task.yaml of this family says unless it says otherwise.
requirements: [R01, R02, R03, R04, R05, R07, R08, R10, R11, R12, R13]
libraries: [beatkit]
oracle: strongest

limits:
  submission_mb: 500
  files: 2000
  seconds: 900
  memory_mb: 6000
  disk_mb: 2000
  processes: 512
  cores: 2
