import { CelError, charge, double, fn, isMap, numberOf, type Double, type Int, type Value } from '@reeve/cel';
import { ownValue } from '@reeve/json';
import type { Library } from './host.ts';

const SERVICE_ACCOUNT = /^system:serviceaccount:([^:]*):(.*)$/s;

function parseServiceAccount(username: string): Value {
  const [, Namespace = '', Name = ''] = SERVICE_ACCOUNT.exec(username) ?? [];
  return { Name, Namespace };
}

function memberOf(item: Value | undefined, name: string): Value {
  if (item === undefined || !isMap(item)) throw new CelError('listObjToMap must take lists of objects');
  return ownValue(item, name) ?? null;
}

function listObjToMap(keys: Value[], values: Value[], keyName: string, valueName: string): Value {
  if (keys.length !== values.length) {
    throw new CelError(`listObjToMap must take lists of equal length. list1: ${keys.length}, list2: ${values.length}`);
  }
  charge(keys.length);
  const entries = keys.map((item, index): [string, Value] => {
    const key = memberOf(item, keyName);
    if (typeof key !== 'string')
      throw new CelError(`listObjToMap needs a string under "${keyName}" in each key object`);
    return [key, memberOf(values[index], valueName)];
  });
  return Object.fromEntries(entries);
}

/** Halves go away from zero. */
function round(value: number, places: number): number {
  const scale = 10 ** places;
  return (Math.sign(value) * Math.round(Math.abs(value) * scale)) / scale;
}

export const TRANSFORM_LIBRARY: Library = [
  ...['parseServiceAccount', 'user.parseServiceAccount'].map((name) =>
    fn(`${name}(string): map<string, string>`, parseServiceAccount),
  ),
  ...['listObjToMap', 'transform.listObjToMap'].map((name) =>
    fn(`${name}(list<dyn>, list<dyn>, string, string): map<string, dyn>`, listObjToMap),
  ),
  fn('math.round(double, int): double', (value: Double, places: Int) =>
    double(round(numberOf(value), numberOf(places))),
  ),
];
