.PHONY: label

help::
	@echo "make label FILE= [RATE= UNIT=] [LEADS=] [OUT=] find the beats of your own WFDB, EDF or CSV file"

label: $(ENV)
	@$(RUN) -m beatkit label $(ON) $(call option,RATE,--rate "$$RATE") $(call option,UNIT,--unit "$$UNIT") \
		$(call option,LEADS,--leads "$$LEADS") $(call option,OUT,--out "$$OUT") -- $(call option,FILE,"$$FILE")
