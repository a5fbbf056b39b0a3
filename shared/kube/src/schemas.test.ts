import { expect, test } from 'vitest';
import { Schemas } from './schemas.ts';

const WIDGET = { apiVersion: 'example.com/v1', kind: 'Widget' };

function serverWith(field) {
  const server = {
    field,
    downloads: 0,
    async send({ path }) {
      const serverRelativeURL = `/openapi/v3/apis/example.com/v1?hash=${server.field}`;
      if (path === '/openapi/v3') return { paths: { 'apis/example.com/v1': { serverRelativeURL } } };
      server.downloads++;
      const widget = {
        'x-kubernetes-group-version-kind': [{ group: 'example.com', version: 'v1', kind: 'Widget' }],
        properties: { [server.field]: { type: 'string' } },
      };
      return { components: { schemas: { widget } } };
    },
  };
  return server;
}

const fieldsOf = async (schemas) => Object.keys((await schemas.of(WIDGET)).root.properties);

test('callers share one download, until the document changes', async () => {
  const server = serverWith('size');
  const schemas = new Schemas(server);
  expect(await Promise.all([fieldsOf(schemas), fieldsOf(schemas)])).toEqual([['size'], ['size']]);
  expect(await fieldsOf(schemas)).toEqual(['size']);
  expect(server.downloads).toBe(1);

  server.field = 'colour';
  expect(await fieldsOf(schemas)).toEqual(['colour']);
});

test('a kind or a group that the server does not publish has no schema', async () => {
  const schemas = new Schemas(serverWith('size'));
  expect(await schemas.of({ ...WIDGET, kind: 'Gadget' })).toBeUndefined();
  expect(await schemas.of({ ...WIDGET, apiVersion: 'example.org/v1' })).toBeUndefined();
});
