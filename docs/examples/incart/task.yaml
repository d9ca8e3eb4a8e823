# The St Petersburg INCART database: 75 records of 32 patients, with 12 leads at 257 Hz.
# This file has not met the real records: the tests build it on made-up ones of that shape.
# The patients follow a public copy of files-patients-diagnoses.txt. Check them against your own.
name: Heartbeat classification on INCART
family: ecg_beats
score: by_patient
max_zip_mb: 100
databases:
  - name: incartdb
    version: 1.0.0
    title: St Petersburg INCART 12-lead Arrhythmia Database
    doi: 10.13026/C2V88N
    url: https://physionet.org/content/incartdb/1.0.0/
    licence: Open Data Commons Attribution License v1.0
    credit: The St Petersburg Institute of Cardiological Technics contributed the recordings and their labels.
    channels: [II, V1]
    patients: {
      p1: [I01, I02], p2: [I03, I04, I05], p3: [I06, I07], p4: [I08],
      p5: [I09, I10, I11], p6: [I12, I13, I14], p7: [I15], p8: [I16, I17],
      p9: [I18, I19], p10: [I20, I21, I22], p11: [I23, I24], p12: [I25, I26],
      p13: [I27, I28], p14: [I29, I30, I31, I32], p15: [I33, I34], p16: [I35, I36, I37],
      p17: [I38, I39], p18: [I40, I41], p19: [I42, I43], p20: [I44, I45, I46],
      p21: [I47, I48], p22: [I49, I50], p23: [I51, I52, I53], p24: [I54, I55, I56],
      p25: [I57, I58], p26: [I59, I60, I61], p27: [I62, I63, I64], p28: [I65, I66, I67],
      p29: [I68, I69], p30: [I70, I71], p31: [I72, I73], p32: [I74, I75],
    }
records:    # the patients are dealt out in turn
  train:
    incartdb: [I01, I02, I08, I15, I20, I21, I22, I27, I28, I35, I36, I37, I42, I43,
               I49, I50, I57, I58, I65, I66, I67, I72, I73]
  hidden:
    incartdb: [I03, I04, I05, I09, I10, I11, I16, I17, I23, I24, I29, I30, I31, I32,
               I38, I39, I44, I45, I46, I51, I52, I53, I59, I60, I61, I68, I69, I74,
               I75]
  sealed:
    incartdb: [I06, I07, I12, I13, I14, I18, I19, I25, I26, I33, I34, I40, I41, I47,
               I48, I54, I55, I56, I62, I63, I64, I70, I71]
