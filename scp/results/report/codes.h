// The coded concepts of the structured report, from PS3.16 unless marked.
#pragma once

#include "scp/results/report/content.h"

// The report and its observer.
static const Code CODE_MEASUREMENT_REPORT = {"126000", "DCM", "Imaging Measurement Report"};
static const Code CODE_LANGUAGE = {"121049", "DCM", "Language of Content Item and Descendants"};
static const Code CODE_ENGLISH = {"en", "RFC5646", "English"};
static const Code CODE_OBSERVER_TYPE = {"121005", "DCM", "Observer Type"};
static const Code CODE_DEVICE = {"121007", "DCM", "Device"};
static const Code CODE_DEVICE_UID = {"121012", "DCM", "Device Observer UID"};
static const Code CODE_DEVICE_NAME = {"121013", "DCM", "Device Observer Name"};
static const Code CODE_PROCEDURE_REPORTED = {"121058", "DCM", "Procedure reported"};
static const Code CODE_CT_PROCEDURE = {"25045-6", "LN", "CT unspecified body region"};
static const Code CODE_IMAGE_LIBRARY = {"111028", "DCM", "Image Library"};
static const Code CODE_IMAGE_LIBRARY_GROUP = {"126200", "DCM", "Image Library Group"};
static const Code CODE_IMAGING_MEASUREMENTS = {"126010", "DCM", "Imaging Measurements"};
static const Code CODE_ALGORITHM_NAME = {"111001", "DCM", "Algorithm Name"};
static const Code CODE_ALGORITHM_VERSION = {"111003", "DCM", "Algorithm Version"};
static const Code CODE_ALGORITHM_PARAMETERS = {"111002", "DCM", "Algorithm Parameters"};

// The outcome.
static const Code CODE_CAD_SUMMARY = {"111017", "DCM", "CAD Processing and Findings Summary"};
static const Code CODE_DONE_WITHOUT_FINDINGS = {"111241", "DCM", "All algorithms succeeded; without findings"};
static const Code CODE_DONE_WITH_FINDINGS = {"111242", "DCM", "All algorithms succeeded; with findings"};
static const Code CODE_PARTLY_WITHOUT_FINDINGS = {"111243", "DCM", "Not all algorithms succeeded; without findings"};
static const Code CODE_PARTLY_WITH_FINDINGS = {"111244", "DCM", "Not all algorithms succeeded; with findings"};
static const Code CODE_NOT_DONE = {"111245", "DCM", "No algorithms succeeded; without findings"};
static const Code CODE_COMMENT = {"121106", "DCM", "Comment"};

// A finding.
static const Code CODE_MEASUREMENT_GROUP = {"125007", "DCM", "Measurement Group"};
static const Code CODE_TRACKING_IDENTIFIER = {"112039", "DCM", "Tracking Identifier"};
static const Code CODE_TRACKING_UID = {"112040", "DCM", "Tracking Unique Identifier"};
static const Code CODE_FINDING = {"121071", "DCM", "Finding"};
static const Code CODE_NODULE = {"27925004", "SCT", "Nodule"};
static const Code CODE_MASS = {"4147007", "SCT", "Mass"};
static const Code CODE_ABNORMAL_OPACITY = {"112033", "DCM", "Abnormal opacity"};
static const Code CODE_IMAGE_REGION = {"111030", "DCM", "Image Region"};
static const Code CODE_FINDING_SITE = {"363698007", "SCT", "Finding Site"};
static const Code CODE_LUNG = {"39607008", "SCT", "Lung"};
static const Code CODE_LATERALITY = {"272741003", "SCT", "Laterality"};
static const Code CODE_RIGHT = {"24028007", "SCT", "Right"};
static const Code CODE_LEFT = {"7771000", "SCT", "Left"};

// Its type. PS3.16 has no terms for the three types; RadLex has.
static const Code CODE_OPACITY_DESCRIPTOR = {"112027", "DCM", "Opacity Descriptor"};
static const Code CODE_SOLID = {"RID50151", "RADLEX", "solid pulmonary nodule"};
static const Code CODE_PART_SOLID = {"RID50152", "RADLEX", "part-solid pulmonary nodule"};
static const Code CODE_NON_SOLID = {"RID50153", "RADLEX", "non-solid pulmonary nodule"};
static const Code CODE_CALCIFICATION_DESCRIPTOR = {"112030", "DCM", "Calcification Descriptor"};
static const Code CODE_CALCIFIED = {"237897009", "SCT", "Calcified"};

// Its measurements. The core has a code of our own: a second Diameter could be read as that of the whole nodule.
static const Code CODE_CORE_DIAMETER = {"CORE-DIAMETER", "99CADNODE", "Diameter of solid core"};
static const Code CODE_LONG_AXIS = {"103339001", "SCT", "Long Axis"};
static const Code CODE_SHORT_AXIS = {"103340004", "SCT", "Short Axis"};
static const Code CODE_DIAMETER = {"81827009", "SCT", "Diameter"};
static const Code CODE_VOLUME = {"118565006", "SCT", "Volume"};
static const Code CODE_ATTENUATION = {"112031", "DCM", "Attenuation Coefficient"};
static const Code CODE_CERTAINTY = {"111012", "DCM", "Certainty of Finding"};
static const Code CODE_DERIVATION = {"121401", "DCM", "Derivation"};
static const Code CODE_MEAN = {"373098007", "SCT", "Mean"};
static const Code CODE_SOURCE_OF_MEASUREMENT = {"121112", "DCM", "Source of Measurement"};
static const Code CODE_MM = {"mm", "UCUM", "millimeter"};
static const Code CODE_MM3 = {"mm3", "UCUM", "cubic millimeter"};
static const Code CODE_HU = {"[hnsf'U]", "UCUM", "Hounsfield unit"};
static const Code CODE_PERCENT = {"%", "UCUM", "Percent"};
