import type { Rule } from '@reeve/engine';
import { listOf, type SettingSpecs, type SettingsOf } from '@reeve/runtime';

const RULE_TYPES = ['validate', 'mutate', 'mutateExisting', 'generate', 'imageVerify'] as const;

export const reportingSettings = {
  enableReporting: listOf(
    RULE_TYPES,
    'validate,mutate,mutateExisting,generate,imageVerify',
    'Types of rule whose results go into PolicyReports; empty switches reporting off',
  ),
} satisfies SettingSpecs;

export type ReportingSettings = SettingsOf<typeof reportingSettings>;

/** The name by which `enableReporting` knows a rule. */
export function reportingTypeOf({ action }: Rule): string {
  return action.type === 'validate' && action.images ? 'imageVerify' : action.type;
}
