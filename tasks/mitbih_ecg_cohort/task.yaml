name: Heartbeat classification by patient, on two MIT-BIH databases
version: 1.1.0
changes:
  1.1.0: >-
    Record 202 of mitdb is no longer hidden, as its patient is also that of training record 201.
category: Scientific Problems & ML
description: >-
  Label every heartbeat of 60 unseen patients' two-lead ECGs, from two recorders, after training
  on 22 others. Each patient counts alike in the score.
family: ecg_beats
score: by_patient
max_zip_mb: 70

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

# de Chazal's DS1, and DS2 without record 202, whose patient is that of 201. The svdb records
# alternate, in sorted order, between hidden and sealed.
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

starter_at_least: 50

# The rows of the statement's table. Their scores come from card.json.
ladder:
  all_n: {method: every beat is N}
  de_chazal: {method: the linear discriminants of de Chazal et al.}
  starter: {method: logistic regression on RR ratios and beat shape}
  cnn: {method: a small 1-D convolutional network}
  strongest: {method: LightGBM on features relative to the patient}

known_issues:
  - >-
    **There is little headroom.** On version 1.0.0, a model that saw only the kit was level with
    `strongest` after four minutes, and seven more submissions in 55 minutes added almost nothing.
    Capable agents will tie. To compare them, use `mitbih_ecg_holter`.
  - >-
    **`strongest` and `de_chazal` were designed with knowledge of 21 of the hidden records,** so go
    by their sealed scores.
