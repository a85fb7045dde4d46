package disks

import (
	"slices"
	"strconv"
	"strings"
)

// ataAttribute is a row of an ATA drive's table. Vendors number these as they
// like, so a row means what smartctl's drive database has named it.
type ataAttribute struct {
	ID   figure `json:"id"`
	Name string `json:"name"`
	// Value is normalised by the vendor. It usually falls from 100 or 200 towards Threshold.
	Value      figure `json:"value"`
	Threshold  figure `json:"thresh"`
	WhenFailed string `json:"when_failed"`
	Flags      struct {
		Prefailure bool `json:"prefailure"`
	} `json:"flags"`
	Raw coded `json:"raw"`
}

// count prefers smartctl's reading: vendors pack other figures into the raw
// value, which it shows as "0 (2000 0)" or "0/200164941".
func (a ataAttribute) count() figure {
	first, _, _ := strings.Cut(strings.ReplaceAll(a.Raw.Text, "/", " "), " ")
	if count, err := strconv.ParseUint(first, 10, 64); err == nil {
		return figure(count)
	}
	return a.Raw.Value
}

func (a ataAttribute) failsNow() bool {
	return a.WhenFailed == "now" || a.Value > 0 && a.Value <= a.Threshold
}

// failedBefore leaves out a hot day, and what only measures age.
func (a ataAttribute) failedBefore() bool {
	return a.WhenFailed == "past" && a.Flags.Prefailure && !strings.Contains(a.Name, "Temp")
}

// defect returns what the attribute counts, if it is zero on a sound drive. Error
// rates, retries, factory defects and errors of the cable are not: nor is
// Current_Pending_ECC_Cnt, which comes and goes on Crucial's drives.
func (a ataAttribute) defect() string {
	switch a.Name {
	case "Reallocated_Sector_Ct", "Reallocated_Sector_Count":
		return "reallocated sector"
	case "Reallocated_Block_Count", "Reallocate_NAND_Blk_Cnt", "Realloc_Flash_Blocks_Ct", "Retired_Block_Count", "Retried_Blk_Ct",
		"New_Bad_Blk_Count", "New_Bad_Block_Count", "Later_Bad_Block_Count", "Total_Later_Bad_Blk_Ct", "Read_Failure_Blk_Ct",
		"Grown_Bad_Blocks", "Grown_Bad_Block_Ct", "Grown_Bad_Block_Count", "Grown_Failing_Block_Ct":
		return "reallocated block"
	case "Runtime_Bad_Block", "Later_Bad_Block":
		// Under other numbers these names count slowdowns of the link, or pack several figures.
		if a.ID == 5 {
			return "reallocated block"
		}
	case "Current_Pending_Sector", "Pending_Sector_Count", "Total_Pending_Sectors":
		return "pending sector"
	case "Offline_Uncorrectable", "Total_Offl_Uncorrectabl", "Offline_UErr_Media_Scan", "Uncorrectable_Sector_Ct", "Uncorrectable_Sectors":
		return "uncorrectable sector"
	case "Reported_Uncorrect", "Reported_Uncorr_Errors", "Reported_UE_Counts", "Uncorrectable_Error_Cnt", "Uncorrectable_Err_Ct",
		"Uncorrectable_ECC_Ct", "Uncorrectable_ECC_Cnt", "Uncor_Read_Error_Ct", "Total_Unc_NAND_Reads", "Total_Unc_Read_Failures",
		"Read_Fail_Count", "Lifetime_UECC_Ct":
		return "uncorrectable error"
	}
	return ""
}

// enduranceUsed returns the percentage of an SSD's rated writes that the attribute says are used, or 0.
func (a ataAttribute) enduranceUsed() figure {
	raw := a.count()
	switch a.Name {
	case "Media_Wearout_Indicator":
		if a.ID == 230 {
			return 0 // SanDisk's and WD's counts up from 0 in some firmware, and stays at 100 in others
		}
		return a.fall()
	case "Wear_Leveling_Count":
		return a.fall()
	case "Percent_Lifetime_Used", "Perc_Rated_Life_Used", "Percent_Life_Used", "Drive_Life_Used%", "DriveLife_Used%":
		if raw <= 255 {
			return raw
		}
	case "SSD_Life_Left":
		if a.Value+raw == 100 && raw > 0 {
			return 100 - raw // some of Kingston's firmware normalises what is used
		}
		return a.lifeSpent()
	case "Remaining_Lifetime_Perc":
		if a.Value == 100 && raw <= 100 {
			return 100 - raw
		}
		return a.lifeSpent()
	case "Percent_Lifetime_Remain", "Percent_Life_Remaining", "Perc_Rated_Life_Remain", "Life_Remaining_Percent", "PCT_Life_Remaining",
		"Lifetime_Remaining%", "DriveLife_Remaining%", "Drive_Life_Remaining%", "Lifetime_Left", "Remaining_Life",
		"SSD_Life_Left_Perc", "SSD_Remaining_Life_Perc":
		return a.lifeSpent()
	}
	return 0
}

// lifeSpent reads an attribute that is named for the life that is left.
func (a ataAttribute) lifeSpent() figure {
	switch raw := a.count(); {
	case a.Value == 100 && raw >= 2 && raw <= 100:
		return 100 - raw // the value never moves, and the raw one is what is left; 0 and 1 are flags on SandForce
	case a.Value == 0 && raw >= 100 && raw <= 255 && a.Name == "Percent_Lifetime_Remain":
		return raw // Crucial's raw value is what is used
	}
	return a.fall()
}

// fall is how far the value has come down from 100. Drives that normalise nothing give 0.
func (a ataAttribute) fall() figure {
	if a.Value >= 1 && a.Value <= 100 {
		return 100 - a.Value
	}
	return 0
}

// hasFewSpares is for the drives that give their reserve no threshold.
func (a ataAttribute) hasFewSpares() bool {
	return a.fall() >= wornPercent && slices.Contains([]string{"Available_Reservd_Space", "Perc_Avail_Resrvd_Space"}, a.Name)
}
