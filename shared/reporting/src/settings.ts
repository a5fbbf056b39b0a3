import { listOf, type SettingSpecs, type SettingsOf } from '@reeve/runtime';

/** `imageVerify` is there so that a value which was written for Kyverno is taken. */
const RULE_TYPES = ['validate', 'mutate', 'mutateExisting', 'generate', 'imageVerify'] as const;

export const reportingSettings = {
  enableReporting: listOf(
    RULE_TYPES,
    'validate,mutate,mutateExisting,generate',
    'Types of rule whose results go into PolicyReports; empty switches reporting off',
  ),
} satisfies SettingSpecs;

export type ReportingSettings = SettingsOf<typeof reportingSettings>;
