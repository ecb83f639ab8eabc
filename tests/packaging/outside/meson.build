project('outside', 'cpp', default_options: ['cpp_std=c++20'])

executable('outside', 'main.cpp', dependencies: [dependency('gyre', version: '>= 0.1')])
