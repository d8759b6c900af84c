#![no_main]

joblens_fuzz::target!(protobuf, mutate::text);
