// kernels.clif is this file operation for operation, with the same names.
#include <stdint.h>

typedef uint8_t u8;
typedef uint16_t u16;
typedef uint32_t u32;
typedef uint64_t u64;
typedef int8_t i8;
typedef int16_t i16;
typedef int32_t i32;
typedef int64_t i64;

// CLIF has no type-based aliasing, so clang gets none either.
typedef u8 any_u8;
typedef u16 __attribute__((may_alias)) any_u16;
typedef u32 __attribute__((may_alias)) any_u32;
typedef u64 __attribute__((may_alias)) any_u64;
#define MEM(type, address) (*(any_##type *)(address))

// Thumb trace with packed flags, guest RAM behind the state and a budget: ldr; eors; lsrs; adcs; str; subs; bne.
u64 thumb_trace(u64 v0, u64 v1) {
    u8 v16, v42, v65, v105, v136, v140, v154;
    u32 v7, v8, v9, v10, v11, v12, v13, v14, v15, v17, v20, v21, v24, v25, v26, v27, v28, v29, v30, v31, v32, v33, v34,
        v35, v36, v37, v38, v39, v40, v41, v43, v44, v45, v46, v47, v48, v49, v50, v51, v52, v53, v54, v55, v56, v57,
        v58, v59, v60, v61, v62, v63, v64, v66, v67, v68, v69, v70, v71, v72, v73, v74, v75, v76, v77, v78, v82, v83,
        v84, v85, v86, v89, v92, v93, v94, v95, v96, v97, v98, v99, v100, v101, v102, v103, v104, v106, v107, v108,
        v109, v110, v111, v112, v113, v114, v115, v116, v117, v118, v119, v120, v121, v122, v123, v126, v127, v130,
        v131, v132, v133, v134, v135, v137, v138, v139, v141, v142, v143, v144, v145, v146, v147, v148, v149, v150,
        v151, v152, v153, v155, v156, v157, v158, v159, v160, v161, v162, v163, v164, v165, v166, v167, v168, v169,
        v173;
    u64 v2, v3, v4, v5, v6, v18, v19, v22, v23, v79, v80, v81, v87, v88, v90, v91, v124, v125, v128, v129, v170, v171,
        v172, v174, v175, v176;
    v2 = 2;
    v3 = v1 / v2;
    v4 = v0 + v3;
    v5 = 8;
    v6 = v3 / v5;
    v7 = v6;
    MEM(u32, v4 + 8) = v7;
    v8 = 0x40000000;
    MEM(u32, v4 + 68) = v8;
    v9 = 0;
    MEM(u32, v4 + 64) = v9;
    goto block1;
block1:
    v10 = MEM(u32, v4 + 64);
    v11 = 30;
    v12 = v10 >> v11;
    v13 = 1;
    v14 = v12 & v13;
    v15 = 0;
    v16 = v14 == v15;
    if (v16) {
        goto block2;
    } else {
        goto block3;
    }
block2:
    v17 = MEM(u32, v4);
    v18 = 0x100;
    v19 = v4 + v18;
    v20 = 0xfffc;
    v21 = v17 & v20;
    v22 = v21;
    v23 = v19 + v22;
    v24 = MEM(u32, v23);
    MEM(u32, v4 + 12) = v24;
    v25 = MEM(u32, v4);
    v26 = 4;
    v27 = v25 + v26;
    MEM(u32, v4) = v27;
    v28 = MEM(u32, v4 + 68);
    v29 = 2;
    v30 = v28 - v29;
    MEM(u32, v4 + 68) = v30;
    v31 = 0x8002;
    MEM(u32, v4 + 60) = v31;
    v32 = MEM(u32, v4 + 16);
    v33 = MEM(u32, v4 + 12);
    v34 = v32 ^ v33;
    MEM(u32, v4 + 16) = v34;
    v35 = MEM(u32, v4 + 64);
    v36 = 0x3fffffff;
    v37 = v35 & v36;
    v38 = 0x80000000;
    v39 = v34 & v38;
    v40 = v37 | v39;
    v41 = 0;
    v42 = v34 == v41;
    v43 = v42;
    v44 = 30;
    v45 = v43 << v44;
    v46 = v40 | v45;
    MEM(u32, v4 + 64) = v46;
    v47 = MEM(u32, v4 + 68);
    v48 = 1;
    v49 = v47 - v48;
    MEM(u32, v4 + 68) = v49;
    v50 = 0x8004;
    MEM(u32, v4 + 60) = v50;
    v51 = MEM(u32, v4 + 16);
    v52 = 5;
    v53 = v51 >> v52;
    MEM(u32, v4 + 20) = v53;
    v54 = 4;
    v55 = v51 >> v54;
    v56 = 1;
    v57 = v55 & v56;
    v58 = MEM(u32, v4 + 64);
    v59 = 0x1fffffff;
    v60 = v58 & v59;
    v61 = 0x80000000;
    v62 = v53 & v61;
    v63 = v60 | v62;
    v64 = 0;
    v65 = v53 == v64;
    v66 = v65;
    v67 = 30;
    v68 = v66 << v67;
    v69 = v63 | v68;
    v70 = 29;
    v71 = v57 << v70;
    v72 = v69 | v71;
    MEM(u32, v4 + 64) = v72;
    v73 = MEM(u32, v4 + 68);
    v74 = 1;
    v75 = v73 - v74;
    MEM(u32, v4 + 68) = v75;
    v76 = 0x8006;
    MEM(u32, v4 + 60) = v76;
    v77 = MEM(u32, v4 + 4);
    v78 = MEM(u32, v4 + 20);
    v79 = v77;
    v80 = v78;
    v81 = v79 + v80;
    v82 = MEM(u32, v4 + 64);
    v83 = 29;
    v84 = v82 >> v83;
    v85 = 1;
    v86 = v84 & v85;
    v87 = v86;
    v88 = v81 + v87;
    v89 = v88;
    MEM(u32, v4 + 4) = v89;
    v90 = 32;
    v91 = v88 >> v90;
    v92 = v91;
    v93 = v77 ^ v89;
    v94 = v78 ^ v89;
    v95 = v93 & v94;
    v96 = 31;
    v97 = v95 >> v96;
    v98 = MEM(u32, v4 + 64);
    v99 = 0xfffffff;
    v100 = v98 & v99;
    v101 = 0x80000000;
    v102 = v89 & v101;
    v103 = v100 | v102;
    v104 = 0;
    v105 = v89 == v104;
    v106 = v105;
    v107 = 30;
    v108 = v106 << v107;
    v109 = v103 | v108;
    v110 = 29;
    v111 = v92 << v110;
    v112 = v109 | v111;
    v113 = 28;
    v114 = v97 << v113;
    v115 = v112 | v114;
    MEM(u32, v4 + 64) = v115;
    v116 = MEM(u32, v4 + 68);
    v117 = 1;
    v118 = v116 - v117;
    MEM(u32, v4 + 68) = v118;
    v119 = 0x8008;
    MEM(u32, v4 + 60) = v119;
    v120 = MEM(u32, v4 + 4);
    v121 = MEM(u32, v4);
    v122 = 0x800;
    v123 = v121 + v122;
    v124 = 0x100;
    v125 = v4 + v124;
    v126 = 0xfffc;
    v127 = v123 & v126;
    v128 = v127;
    v129 = v125 + v128;
    MEM(u32, v129) = v120;
    v130 = MEM(u32, v4 + 68);
    v131 = 2;
    v132 = v130 - v131;
    MEM(u32, v4 + 68) = v132;
    v133 = 0x800a;
    MEM(u32, v4 + 60) = v133;
    v134 = MEM(u32, v4 + 68);
    v135 = 0;
    v136 = (i32)v134 > (i32)v135;
    if (__builtin_expect(v136 != 0, 1)) {
        goto block5;
    } else {
        goto block4;
    }
block5:
    v137 = MEM(u32, v4 + 8);
    v138 = 1;
    v139 = v137 - v138;
    MEM(u32, v4 + 8) = v139;
    v140 = v137 >= v138;
    v141 = v140;
    v142 = v137 ^ v138;
    v143 = v137 ^ v139;
    v144 = v142 & v143;
    v145 = 31;
    v146 = v144 >> v145;
    v147 = MEM(u32, v4 + 64);
    v148 = 0xfffffff;
    v149 = v147 & v148;
    v150 = 0x80000000;
    v151 = v139 & v150;
    v152 = v149 | v151;
    v153 = 0;
    v154 = v139 == v153;
    v155 = v154;
    v156 = 30;
    v157 = v155 << v156;
    v158 = v152 | v157;
    v159 = 29;
    v160 = v141 << v159;
    v161 = v158 | v160;
    v162 = 28;
    v163 = v146 << v162;
    v164 = v161 | v163;
    MEM(u32, v4 + 64) = v164;
    v165 = MEM(u32, v4 + 68);
    v166 = 3;
    v167 = v165 - v166;
    MEM(u32, v4 + 68) = v167;
    v168 = 0x8000;
    MEM(u32, v4 + 60) = v168;
    goto block1;
block3:
    v169 = MEM(u32, v4 + 4);
    v170 = v169;
    v171 = 32;
    v172 = v170 << v171;
    v173 = MEM(u32, v4 + 16);
    v174 = v173;
    v175 = v172 | v174;
    return v175;
block4:
    v176 = 0;
    return v176;
}

// eBPF over 32-byte packets, with and-ed range checks and a trap before each access.
u64 packet_filter(u64 v0, u64 v1) {
    u8 v9, v14, v15, v16, v17, v19, v20, v21, v26, v31, v32, v33, v34, v36, v37, v38, v39, v42, v47, v48, v49, v50, v52,
        v53, v54, v62, v63, v64, v65, v67, v68, v69, v74, v76, v77;
    u16 v22, v23, v70, v71;
    u32 v55, v56;
    u64 v2, v3, v4, v5, v6, v7, v8, v10, v11, v12, v13, v18, v24, v25, v27, v28, v29, v30, v35, v40, v41, v43, v44, v45,
        v46, v51, v57, v58, v59, v60, v61, v66, v72, v73, v75, v78, v79, v80, v81, v82, v83, v84, v85, v86;
    v2 = 2;
    v3 = v1 / v2;
    v4 = v0 + v3;
    v8 = 0;
    v5 = v0;
    v6 = v8;
    goto block1;
block1:
    v9 = v5 < v4;
    if (v9) {
        goto block2;
    } else {
        goto block3;
    }
block2:
    v10 = 12;
    v11 = v5 + v10;
    v12 = 2;
    v13 = v11 + v12;
    v14 = v13 >= v11;
    v15 = v11 >= v0;
    v16 = v13 <= v4;
    v17 = v15 & v16;
    v18 = 0;
    v19 = v0 != v18;
    v20 = v17 & v19;
    v21 = v14 & v20;
    if (!v21)
        __builtin_trap();
    v22 = MEM(u16, v5 + 12);
    v23 = __builtin_bswap16(v22);
    v24 = v23;
    v25 = 0x600;
    v26 = v24 >= v25;
    if (v26) {
        goto block5;
    } else {
        v7 = v6;
        goto block4;
    }
block5:
    v27 = 23;
    v28 = v5 + v27;
    v29 = 1;
    v30 = v28 + v29;
    v31 = v30 >= v28;
    v32 = v28 >= v0;
    v33 = v30 <= v4;
    v34 = v32 & v33;
    v35 = 0;
    v36 = v0 != v35;
    v37 = v34 & v36;
    v38 = v31 & v37;
    if (!v38)
        __builtin_trap();
    v39 = MEM(u8, v5 + 23);
    v40 = v39;
    v41 = 1;
    v42 = v40 != v41;
    if (v42) {
        goto block6;
    } else {
        v7 = v6;
        goto block4;
    }
block6:
    v43 = 26;
    v44 = v5 + v43;
    v45 = 4;
    v46 = v44 + v45;
    v47 = v46 >= v44;
    v48 = v44 >= v0;
    v49 = v46 <= v4;
    v50 = v48 & v49;
    v51 = 0;
    v52 = v0 != v51;
    v53 = v50 & v52;
    v54 = v47 & v53;
    if (!v54)
        __builtin_trap();
    v55 = MEM(u32, v5 + 26);
    v56 = __builtin_bswap32(v55);
    v57 = v56;
    v58 = 30;
    v59 = v5 + v58;
    v60 = 2;
    v61 = v59 + v60;
    v62 = v61 >= v59;
    v63 = v59 >= v0;
    v64 = v61 <= v4;
    v65 = v63 & v64;
    v66 = 0;
    v67 = v0 != v66;
    v68 = v65 & v67;
    v69 = v62 & v68;
    if (!v69)
        __builtin_trap();
    v70 = MEM(u16, v5 + 30);
    v71 = __builtin_bswap16(v70);
    v72 = v71;
    v73 = 0x400;
    v74 = v72 >= v73;
    v75 = 0xbfff;
    v76 = v72 <= v75;
    v77 = v74 & v76;
    v78 = 8;
    v79 = v57 >> v78;
    v80 = 255;
    v81 = v79 & v80;
    v82 = v77;
    v83 = v81 + v82;
    v84 = v6 + v83;
    v7 = v84;
    goto block4;
block4:
    v85 = 32;
    v86 = v5 + v85;
    v5 = v86;
    v6 = v7;
    goto block1;
block3:
    return v6;
}

// Query engine: SUM(b) over rows that are not null, WHERE a % 10 = 0 OR (a / 1000 < 500000 AND b BETWEEN -5000 AND
// 9000).
u64 query_filter(u64 v0, u64 v1) {
    u8 v11, v21, v22, v25, v26, v27, v28, v29, v33, v37, v39, v41, v42, v43, v44, v45;
    u16 v16;
    u32 v15, v17, v30, v31, v32, v34, v35, v36, v38, v40;
    u64 v2, v3, v4, v5, v6, v7, v8, v9, v10, v12, v13, v14, v18, v19, v20, v23, v24, v46, v47, v48, v49, v50, v51;
    v2 = 2;
    v3 = v1 / v2;
    v4 = v0 + v3;
    v5 = 8;
    v6 = v3 / v5;
    v9 = 0;
    v10 = 0;
    v7 = v9;
    v8 = v10;
    goto block1;
block1:
    v11 = v7 < v6;
    if (v11) {
        goto block2;
    } else {
        goto block3;
    }
block2:
    v12 = 8;
    v13 = v7 * v12;
    v14 = v0 + v13;
    v15 = MEM(u32, v14);
    v16 = MEM(u16, v14 + 4);
    v17 = (i16)v16;
    v18 = 8;
    v19 = v7 / v18;
    v20 = v4 + v19;
    v21 = MEM(u8, v20);
    v22 = 1;
    v23 = 8;
    v24 = v7 % v23;
    v25 = v24;
    v26 = v22 << v25;
    v27 = v21 & v26;
    v28 = 0;
    v29 = v27 != v28;
    v30 = 10;
    v31 = v15 % v30;
    v32 = 0;
    v33 = v31 == v32;
    v34 = 0x3e8;
    v35 = v15 / v34;
    v36 = 0x7a120;
    v37 = v35 < v36;
    v38 = 0xffffec78;
    v39 = (i32)v17 >= (i32)v38;
    v40 = 0x2328;
    v41 = (i32)v17 <= (i32)v40;
    v42 = v39 & v41;
    v43 = v37 & v42;
    v44 = v33 | v43;
    v45 = v29 & v44;
    v46 = (i32)v17;
    v47 = v45;
    v48 = v46 * v47;
    v49 = v8 + v48;
    v50 = 1;
    v51 = v7 + v50;
    v7 = v51;
    v8 = v49;
    goto block1;
block3:
    return v8;
}

// NaN-boxed values: h = (h * 31 + s[i]) & 0xfffff, with a guard at each operator and overflow checked by widening.
u64 nanbox_hash(u64 v0, u64 v1) {
    u8 v17, v21, v22, v25, v29, v32, v36, v45, v49, v50, v58, v65, v69, v70, v78, v85, v96, v100, v101, v109;
    u32 v6, v23, v24, v30, v31, v33, v37, v51, v53, v56, v71, v73, v76, v86, v87, v88, v102, v104, v107;
    u64 v2, v3, v4, v5, v7, v8, v9, v10, v11, v12, v13, v14, v15, v16, v18, v19, v20, v26, v27, v28, v34, v35, v38, v39,
        v40, v41, v42, v43, v44, v46, v47, v48, v52, v54, v55, v57, v59, v60, v61, v62, v63, v64, v66, v67, v68, v72,
        v74, v75, v77, v79, v80, v81, v82, v83, v84, v89, v90, v91, v92, v93, v94, v95, v97, v98, v99, v103, v105, v106,
        v108, v110, v111, v112, v113;
    v2 = 2;
    v3 = v1 / v2;
    v4 = 4;
    v5 = v3 / v4;
    v6 = v5;
    v7 = v6;
    v8 = 0xfff9000000000000ull;
    v9 = v7 | v8;
    v12 = 0xfff9000000000000ull;
    v13 = 0xfff9000000000007ull;
    v10 = v12;
    v11 = v13;
    goto block2;
block2:
    v14 = 48;
    v15 = v10 >> v14;
    v16 = 0xfff9;
    v17 = v15 == v16;
    v18 = 48;
    v19 = v9 >> v18;
    v20 = 0xfff9;
    v21 = v19 == v20;
    v22 = v17 & v21;
    if (__builtin_expect(v22 != 0, 1)) {
        goto block5;
    } else {
        goto block1;
    }
block5:
    v23 = v10;
    v24 = v9;
    v25 = (i32)v23 < (i32)v24;
    if (v25) {
        goto block3;
    } else {
        goto block4;
    }
block3:
    v26 = 48;
    v27 = v10 >> v26;
    v28 = 0xfff9;
    v29 = v27 == v28;
    if (__builtin_expect(v29 != 0, 1)) {
        goto block6;
    } else {
        goto block1;
    }
block6:
    v30 = v10;
    v31 = v9;
    v32 = (i32)v30 < (i32)v31;
    if (__builtin_expect(v32 != 0, 1)) {
        goto block7;
    } else {
        goto block1;
    }
block7:
    v33 = v10;
    v34 = v33;
    v35 = v0 + v34;
    v36 = MEM(u8, v35);
    v37 = v36;
    v38 = v37;
    v39 = 0xfff9000000000000ull;
    v40 = v38 | v39;
    v41 = 0xfff900000000001full;
    v42 = 48;
    v43 = v11 >> v42;
    v44 = 0xfff9;
    v45 = v43 == v44;
    v46 = 48;
    v47 = v41 >> v46;
    v48 = 0xfff9;
    v49 = v47 == v48;
    v50 = v45 & v49;
    if (__builtin_expect(v50 != 0, 1)) {
        goto block8;
    } else {
        goto block1;
    }
block8:
    v51 = v11;
    v52 = (i32)v51;
    v53 = v41;
    v54 = (i32)v53;
    v55 = v52 * v54;
    v56 = v55;
    v57 = (i32)v56;
    v58 = v57 == v55;
    if (__builtin_expect(v58 != 0, 1)) {
        goto block9;
    } else {
        goto block1;
    }
block9:
    v59 = v56;
    v60 = 0xfff9000000000000ull;
    v61 = v59 | v60;
    v62 = 48;
    v63 = v61 >> v62;
    v64 = 0xfff9;
    v65 = v63 == v64;
    v66 = 48;
    v67 = v40 >> v66;
    v68 = 0xfff9;
    v69 = v67 == v68;
    v70 = v65 & v69;
    if (__builtin_expect(v70 != 0, 1)) {
        goto block10;
    } else {
        goto block1;
    }
block10:
    v71 = v61;
    v72 = (i32)v71;
    v73 = v40;
    v74 = (i32)v73;
    v75 = v72 + v74;
    v76 = v75;
    v77 = (i32)v76;
    v78 = v77 == v75;
    if (__builtin_expect(v78 != 0, 1)) {
        goto block11;
    } else {
        goto block1;
    }
block11:
    v79 = v76;
    v80 = 0xfff9000000000000ull;
    v81 = v79 | v80;
    v82 = 48;
    v83 = v81 >> v82;
    v84 = 0xfff9;
    v85 = v83 == v84;
    if (__builtin_expect(v85 != 0, 1)) {
        goto block12;
    } else {
        goto block1;
    }
block12:
    v86 = v81;
    v87 = 0xfffff;
    v88 = v86 & v87;
    v89 = v88;
    v90 = 0xfff9000000000000ull;
    v91 = v89 | v90;
    v92 = 0xfff9000000000001ull;
    v93 = 48;
    v94 = v10 >> v93;
    v95 = 0xfff9;
    v96 = v94 == v95;
    v97 = 48;
    v98 = v92 >> v97;
    v99 = 0xfff9;
    v100 = v98 == v99;
    v101 = v96 & v100;
    if (__builtin_expect(v101 != 0, 1)) {
        goto block13;
    } else {
        goto block1;
    }
block13:
    v102 = v10;
    v103 = (i32)v102;
    v104 = v92;
    v105 = (i32)v104;
    v106 = v103 + v105;
    v107 = v106;
    v108 = (i32)v107;
    v109 = v108 == v106;
    if (__builtin_expect(v109 != 0, 1)) {
        goto block14;
    } else {
        goto block1;
    }
block14:
    v110 = v107;
    v111 = 0xfff9000000000000ull;
    v112 = v110 | v111;
    v10 = v112;
    v11 = v91;
    goto block2;
block4:
    return v11;
block1:
    v113 = 0;
    return v113;
}

// Debug Rust, with each local in a stack slot and checks of bounds and overflow: Adler sums of 16-bit words.
u64 checked_adler(u64 v0, u64 v1) {
    u8 v18, v23, v36, v43, v49;
    u16 v31;
    u64 v2, v3, v4, v5, v6, v7, v8, v9, v10, v11, v12, v13, v14, v15, v16, v17, v19, v20, v21, v22, v24, v25, v26, v27,
        v28, v29, v30, v32, v33, v34, v35, v37, v38, v39, v40, v41, v42, v44, v45, v46, v47, v48, v50, v51, v52, v53,
        v54, v55, v56, v57, v58, v59, v60, v61;
    u64 ss0;
    u64 ss1;
    u64 ss2;
    u64 ss3;
    u64 ss4;
    v2 = 2;
    v3 = v1 / v2;
    v4 = (u64)&ss0;
    MEM(u64, v4) = v0;
    v5 = 4;
    v6 = v3 / v5;
    v7 = (u64)&ss1;
    MEM(u64, v7) = v6;
    v8 = 0;
    v9 = (u64)&ss2;
    MEM(u64, v9) = v8;
    v10 = 1;
    v11 = (u64)&ss3;
    MEM(u64, v11) = v10;
    v12 = 0;
    v13 = (u64)&ss4;
    MEM(u64, v13) = v12;
    goto block1;
block1:
    v14 = (u64)&ss2;
    v15 = MEM(u64, v14);
    v16 = (u64)&ss1;
    v17 = MEM(u64, v16);
    v18 = v15 < v17;
    if (v18) {
        goto block2;
    } else {
        goto block3;
    }
block2:
    v19 = (u64)&ss2;
    v20 = MEM(u64, v19);
    v21 = (u64)&ss1;
    v22 = MEM(u64, v21);
    v23 = v20 < v22;
    if (__builtin_expect(v23 != 0, 1)) {
        goto block5;
    } else {
        goto block4;
    }
block5:
    v24 = (u64)&ss0;
    v25 = MEM(u64, v24);
    v26 = (u64)&ss2;
    v27 = MEM(u64, v26);
    v28 = 2;
    v29 = v27 * v28;
    v30 = v25 + v29;
    v31 = MEM(u16, v30);
    v32 = v31;
    v33 = (u64)&ss3;
    v34 = MEM(u64, v33);
    v35 = v34 + v32;
    v36 = v35 < v34;
    if (__builtin_expect(v36 != 0, 0)) {
        goto block4;
    } else {
        goto block6;
    }
block6:
    v37 = (u64)&ss3;
    MEM(u64, v37) = v35;
    v38 = (u64)&ss4;
    v39 = MEM(u64, v38);
    v40 = (u64)&ss3;
    v41 = MEM(u64, v40);
    v42 = v39 + v41;
    v43 = v42 < v39;
    if (__builtin_expect(v43 != 0, 0)) {
        goto block4;
    } else {
        goto block7;
    }
block7:
    v44 = (u64)&ss4;
    MEM(u64, v44) = v42;
    v45 = (u64)&ss2;
    v46 = MEM(u64, v45);
    v47 = 1;
    v48 = v46 + v47;
    v49 = v48 < v46;
    if (__builtin_expect(v49 != 0, 0)) {
        goto block4;
    } else {
        goto block8;
    }
block8:
    v50 = (u64)&ss2;
    MEM(u64, v50) = v48;
    goto block1;
block3:
    v51 = (u64)&ss4;
    v52 = MEM(u64, v51);
    v53 = 0xfff1;
    v54 = v52 % v53;
    v55 = 16;
    v56 = v54 << v55;
    v57 = (u64)&ss3;
    v58 = MEM(u64, v57);
    v59 = 0xfff1;
    v60 = v58 % v59;
    v61 = v56 | v60;
    return v61;
block4:
    __builtin_trap();
}

// A toy language that passes && and || as block parameters: counts digits, and marks where "GET " begins.
u64 token_scan(u64 v0, u64 v1) {
    u8 v11, v13, v14, v15, v16, v17, v18, v19, v20, v21, v22, v23, v24, v25, v26, v27, v29, v30, v31, v33, v34, v35,
        v36, v37, v38, v39, v40;
    u64 v2, v3, v4, v5, v6, v7, v8, v9, v10, v12, v28, v32, v41, v42, v43, v44;
    v2 = 2;
    v3 = v1 / v2;
    v4 = v0 + v3;
    v5 = 4;
    v6 = v3 / v5;
    v9 = 0;
    v10 = 0;
    v7 = v9;
    v8 = v10;
    goto block1;
block1:
    v11 = v7 < v6;
    if (v11) {
        goto block2;
    } else {
        goto block3;
    }
block2:
    v12 = v0 + v7;
    v13 = MEM(u8, v12);
    v14 = 71;
    v15 = v13 == v14;
    v16 = MEM(u8, v12 + 1);
    v17 = 69;
    v18 = v16 == v17;
    v19 = MEM(u8, v12 + 2);
    v20 = 84;
    v21 = v19 == v20;
    v22 = MEM(u8, v12 + 3);
    v23 = 32;
    v24 = v22 == v23;
    v25 = v15 & v18;
    v26 = v25 & v21;
    v27 = v26 & v24;
    v28 = v4 + v7;
    MEM(u8, v28) = v27;
    v29 = MEM(u8, v12 + 7);
    v33 = 48;
    v34 = v29 >= v33;
    v35 = 0;
    if (v34) {
        goto block4;
    } else {
        v30 = v35;
        goto block5;
    }
block4:
    v36 = 57;
    v37 = v29 <= v36;
    v30 = v37;
    goto block5;
block5:
    v38 = 1;
    if (v30) {
        v31 = v38;
        goto block7;
    } else {
        goto block6;
    }
block6:
    v39 = 95;
    v40 = v29 == v39;
    v31 = v40;
    goto block7;
block7:
    if (v31) {
        goto block8;
    } else {
        v32 = v8;
        goto block9;
    }
block8:
    v41 = 1;
    v42 = v8 + v41;
    v32 = v42;
    goto block9;
block9:
    v43 = 1;
    v44 = v7 + v43;
    v7 = v44;
    v8 = v32;
    goto block1;
block3:
    return v8;
}

// Lua-like VM with 16-byte registers and a tag byte: for i = 1, n do s = (s + t[i] * i) & 0xffffff end.
u64 register_vm(u64 v0, u64 v1) {
    u8 v6, v8, v11, v14, v16, v17, v18, v19, v26, v27, v28, v29, v31, v32, v33, v36, v37, v38, v39, v41, v42, v43, v46,
        v47, v48, v49, v53;
    u16 v24;
    u64 v2, v3, v4, v5, v7, v9, v10, v12, v13, v15, v20, v21, v22, v23, v25, v30, v34, v35, v40, v44, v45, v50, v51,
        v52, v54, v55, v56, v57, v58;
    v2 = 2;
    v3 = v1 / v2;
    v4 = v0 + v3;
    v5 = 0;
    MEM(u64, v4) = v5;
    v6 = 3;
    MEM(u8, v4 + 8) = v6;
    v7 = 1;
    MEM(u64, v4 + 16) = v7;
    v8 = 3;
    MEM(u8, v4 + 24) = v8;
    v9 = 8;
    v10 = v3 / v9;
    MEM(u64, v4 + 32) = v10;
    v11 = 3;
    MEM(u8, v4 + 40) = v11;
    goto block2;
block2:
    v12 = MEM(u64, v4 + 16);
    v13 = MEM(u64, v4 + 32);
    v14 = (i64)v12 <= (i64)v13;
    if (v14) {
        goto block3;
    } else {
        goto block4;
    }
block3:
    v15 = MEM(u64, v4 + 16);
    MEM(u64, v4 + 48) = v15;
    v16 = 3;
    MEM(u8, v4 + 56) = v16;
    v17 = MEM(u8, v4 + 56);
    v18 = 3;
    v19 = v17 == v18;
    if (__builtin_expect(v19 != 0, 1)) {
        goto block5;
    } else {
        goto block1;
    }
block5:
    v20 = MEM(u64, v4 + 48);
    v21 = 2;
    v22 = v20 * v21;
    v23 = v0 + v22;
    v24 = MEM(u16, v23);
    v25 = v24;
    MEM(u64, v4 + 64) = v25;
    v26 = 3;
    MEM(u8, v4 + 72) = v26;
    v27 = MEM(u8, v4 + 72);
    v28 = 3;
    v29 = v27 == v28;
    if (__builtin_expect(v29 != 0, 1)) {
        goto block6;
    } else {
        goto block1;
    }
block6:
    v30 = MEM(u64, v4 + 64);
    v31 = MEM(u8, v4 + 56);
    v32 = 3;
    v33 = v31 == v32;
    if (__builtin_expect(v33 != 0, 1)) {
        goto block7;
    } else {
        goto block1;
    }
block7:
    v34 = MEM(u64, v4 + 48);
    v35 = v30 * v34;
    MEM(u64, v4 + 64) = v35;
    v36 = 3;
    MEM(u8, v4 + 72) = v36;
    v37 = MEM(u8, v4 + 8);
    v38 = 3;
    v39 = v37 == v38;
    if (__builtin_expect(v39 != 0, 1)) {
        goto block8;
    } else {
        goto block1;
    }
block8:
    v40 = MEM(u64, v4);
    v41 = MEM(u8, v4 + 72);
    v42 = 3;
    v43 = v41 == v42;
    if (__builtin_expect(v43 != 0, 1)) {
        goto block9;
    } else {
        goto block1;
    }
block9:
    v44 = MEM(u64, v4 + 64);
    v45 = v40 + v44;
    MEM(u64, v4 + 64) = v45;
    v46 = 3;
    MEM(u8, v4 + 72) = v46;
    v47 = MEM(u8, v4 + 72);
    v48 = 3;
    v49 = v47 == v48;
    if (__builtin_expect(v49 != 0, 1)) {
        goto block10;
    } else {
        goto block1;
    }
block10:
    v50 = MEM(u64, v4 + 64);
    v51 = 0xffffff;
    v52 = v50 & v51;
    MEM(u64, v4) = v52;
    v53 = 3;
    MEM(u8, v4 + 8) = v53;
    v54 = MEM(u64, v4 + 16);
    v55 = 1;
    v56 = v54 + v55;
    MEM(u64, v4 + 16) = v56;
    goto block2;
block4:
    v57 = MEM(u64, v4);
    return v57;
block1:
    v58 = 0;
    return v58;
}
