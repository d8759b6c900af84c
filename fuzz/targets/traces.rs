#![no_main]

joblens_fuzz::target!(traces, mutate::text);
