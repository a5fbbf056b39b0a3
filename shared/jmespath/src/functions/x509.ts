import { decodeX509, X509Error } from '@reeve/x509';
import { functionError } from '../errors.ts';
import { STRING } from './parameters.ts';
import { define, type Builtins } from './signature.ts';

const STEPS_PER_CHARACTER = 10;

export const X509_FUNCTIONS: Builtins = {
  x509_decode: define([STRING], ([pem], evaluation) => {
    evaluation.charge(pem.length * STEPS_PER_CHARACTER);
    try {
      return decodeX509(pem);
    } catch (error) {
      throw error instanceof X509Error ? functionError('x509_decode', error.message) : error;
    }
  }),
};
