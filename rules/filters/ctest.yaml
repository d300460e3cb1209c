version: 1
commands: [ctest]
unless: [-N, -V, -VV, -h, --verbose, --extra-verbose, --debug, --show-only, --print-labels, --list-presets, '--help*']
shapes: [ctest]
examples:
  - input: |
      Test project /srv/build
          Start 1: push
      1/2 Test #1: push .............................   Passed    0.01 sec
          Start 2: pop
      2/2 Test #2: pop ..............................***Failed    0.01 sec

      50% tests passed, 1 tests failed out of 2

      Total Test time (real) =   0.02 sec

      The following tests FAILED:
      	  2 - pop (Failed)
    status: 8
    output: |
      FAIL #2 pop
      50% tests passed, 1 tests failed out of 2
