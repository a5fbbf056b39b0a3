import { expect, test } from 'vitest';
import { RoleBindings } from './role-bindings.ts';

const binding = (namespace, kind, name, subject) => ({
  metadata: { namespace, name },
  roleRef: { kind, name },
  subjects: [subject],
});

test("a user's roles come from the bindings as they are now", async () => {
  const sinks = {};
  const bindings = new RoleBindings(({ kind }, sink) => (sinks[kind] = sink));
  expect(sinks).toEqual({});
  const user = { username: 'system:serviceaccount:shop:robot', groups: ['staff'] };
  const first = bindings.rolesOf(user, 'shop', 60_000);

  const staff = { kind: 'Group', name: 'staff' };
  sinks.RoleBinding.put(binding('shop', 'Role', 'clerk', { kind: 'ServiceAccount', name: 'robot' }));
  sinks.RoleBinding.put(binding('shop', 'ClusterRole', 'edit', staff));
  sinks.RoleBinding.put(binding('bank', 'ClusterRole', 'admin', staff));
  sinks.ClusterRoleBinding.put(binding(undefined, 'ClusterRole', 'view', staff));
  sinks.ClusterRoleBinding.put(binding(undefined, 'ClusterRole', 'other', { kind: 'User', name: 'staff' }));
  for (const sink of Object.values(sinks)) sink.endList();
  expect(await first).toEqual({ roles: ['shop:clerk'], clusterRoles: ['edit', 'view'] });

  sinks.ClusterRoleBinding.remove({ metadata: { name: 'view' } });
  expect(bindings.rolesOf(user, 'bank', 1)).toEqual({ roles: ['shop:clerk'], clusterRoles: ['admin'] });
});
