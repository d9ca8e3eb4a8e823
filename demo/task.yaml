name: Heartbeat classification on simulated patients
description: >-
  Label every heartbeat of 12 simulated patients' two-lead ECGs, after training on 12 others.
  It shows how a task works, and says nothing about real hearts.
family: ecg_beats
score: by_patient
# The family's best reference would take longer to run than the whole demo.
oracle: null

databases:
  - name: simulated
    version: 1.0.0
    title: beatforge database of simulated ECGs
    doi: null
    licence: MIT licence
    credit: A program simulated its signals and its labels. No patient is real.

records:
  train:
    simulated: [s01, s02, s03, s04, s05, s06, s07, s08, s09, s10, s11, s12]
  hidden:
    simulated: [s13, s14, s15, s16, s17, s18, s19, s20, s21, s22, s23, s24]
  sealed:
    simulated: [s25, s26, s27, s28, s29, s30, s31, s32, s33, s34, s35, s36]

known_issues:
  - "**The patients are simulated.** A score on them does not compare with one on real records."
