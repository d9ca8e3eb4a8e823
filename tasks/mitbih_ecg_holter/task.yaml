name: Find and label the beats of a noisy Holter recording
version: 1.1.0
changes:
  1.1.0: >-
    Record 202 of mitdb is no longer hidden, as its patient is also that of training record 201.
    The signal has no -0.0, which told a solution which leads were disturbed.
category: Scientific Problems & ML
description: >-
  Find the heartbeats of 60 unseen patients in two-lead ECGs with heavy recorded noise and lost
  leads, and label each. Training has 22 clean, labelled recordings and a share of the noise.
family: ecg_beats
job: holter
max_zip_mb: 75

databases:
  - name: mitdb
    version: 1.0.0
    title: MIT-BIH Arrhythmia Database
    doi: 10.13026/C2F305
    licence: &odc Open Data Commons Attribution License v1.0 (https://opendatacommons.org/licenses/by/1-0/)
    credit: >-
      Its cardiologists labelled the beats.
      Please cite Moody and Mark, IEEE Eng Med Biol 20(3):45-50, 2001.
  - name: svdb
    version: 1.0.0
    title: MIT-BIH Supraventricular Arrhythmia Database
    doi: 10.13026/C2V30W
    licence: *odc
    credit: Its cardiologists labelled the beats.
    # It calls its leads ECG1 and ECG2, which no solution has been trained on.
    leads: [MLII, V1]

# Those of mitbih_ecg_cohort, in the same roles.
records:
  train:
    mitdb: [101, 106, 108, 109, 112, 114, 115, 116, 118, 119, 122,
            124, 201, 203, 205, 207, 208, 209, 215, 220, 223, 230]
  hidden:
    mitdb: [100, 103, 105, 111, 113, 117, 121, 123, 200, 210,
            212, 213, 214, 219, 221, 222, 228, 231, 232, 233, 234]
    svdb: [800, 802, 804, 806, 808, 810, 812, 821, 823, 825, 827, 829, 841,
           843, 845, 847, 849, 851, 853, 855, 857, 859, 861, 863, 865, 867,
           869, 871, 873, 875, 877, 879, 881, 883, 885, 887, 889, 891, 893]
  sealed:
    svdb: [801, 803, 805, 807, 809, 811, 820, 822, 824, 826, 828, 840, 842,
           844, 846, 848, 850, 852, 854, 856, 858, 860, 862, 864, 866, 868,
           870, 872, 874, 876, 878, 880, 882, 884, 886, 888, 890, 892, 894]

starter_at_least: 4

# The rows of the statement's table. Their scores come from card.json.
ladder:
  empty: {method: no beat is found}
  starter: {method: peaks of energy and a decision tree}
  small_net: {method: a small network with half a minute of training}
  strongest: {method: larger networks with 95 minutes of training}

known_issues:
  - >-
    **Most of the known climb takes half an hour.** On version 1.0.0, a model that saw only the kit
    was close to `strongest` after 30 minutes, and level with it after 58. Nobody has worked on the
    task for twelve hours.
