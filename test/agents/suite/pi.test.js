import { describeSuite } from './suite.js';

describeSuite('pi');
