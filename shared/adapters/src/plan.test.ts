import { expect, test } from 'vitest';
import { planReadings } from './index.ts';
import { NO_CLUES, resource } from './scene.test-support.ts';

function adapterOf(definition, clues = {}) {
  const [plural, ...group] = definition.split('.');
  return planReadings([resource(`${group.join('.')}/v1`, 'Kind', plural)], { ...NO_CLUES, ...clues }).get(definition)
    ?.adapter.name;
}

test.for([
  ['networkpolicies.networking.k8s.io', 'networkpolicy'],
  ['anything.constraints.gatekeeper.sh', 'gatekeeper'],
  ['poddisruptionbudgets.policy', 'generic'],
  ['networkpolicies.crd.projectcalico.org', 'generic'],
  ['ingresses.networking.k8s.io', undefined],
  ['ciliumendpoints.cilium.io', undefined],
  ['prometheusrules.monitoring.coreos.com', undefined],
  ['policyreports.wgpolicyk8s.io', undefined],
  ['constraintreports.reeve.dev', undefined],
  ['notificationpolicies.reeve.dev', undefined],
  ['policyexceptions.kyverno.io', undefined],
])('%s is read by %s', ([definition, adapter]) => expect(adapterOf(definition)).toBe(adapter));

const profile = (fields) => ({ gvr: { group: 'example.com', resource: 'fences' }, enabled: true, ...fields });

test.for([
  [{}, undefined],
  [{ groups: ['example.com'] }, 'generic'],
  [{ hints: ['fence'] }, 'generic'],
  [{ annotated: new Set(['fences.example.com']) }, 'generic'],
  [{ profiles: [profile({ adapter: 'networkpolicy' })] }, 'networkpolicy'],
  [{ hints: ['fence'], profiles: [profile({ enabled: false })] }, undefined],
  [{ profiles: [profile({ enabled: false }), profile({})] }, 'generic'],
])('with %j, an unknown kind is read by %s', ([clues, adapter]) =>
  expect(adapterOf('fences.example.com', clues)).toBe(adapter),
);

test('no clue makes Reeve index its own reports, whose writes would then cause more', () => {
  const profiles = [{ gvr: { group: 'reeve.dev', resource: 'constraintreports' }, enabled: true }];
  expect(adapterOf('constraintreports.reeve.dev', { profiles, groups: ['reeve.dev'] })).toBeUndefined();
});
