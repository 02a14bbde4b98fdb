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

// 68000 trace, state stored after each instruction: move.w (a0)+,d0; add.w d0,d1; eor.l d1,d3; lsr.l #3,d0; addx.l
// d0,d4; swap d3; subq.l #1,d2; bne.
u64 m68k_trace(u8 *v0, u64 v1) {
    u8 *v4, *v18;
    u64 v2, v3, v6, v7, v10, v17, v76, v77, v78, v80, v81, v94, v95, v121, v122, v123, v125, v126;
    u64 v127, v129, v130, v131, v132;
    u32 v5, v8, v14, v15, v16, v21, v22, v23, v24, v25, v26, v27, v33, v35, v38, v39, v40, v41;
    u32 v42, v53, v54, v55, v56, v58, v61, v62, v63, v64, v66, v69, v70, v71, v72, v74, v75, v82;
    u32 v83, v86, v89, v90, v91, v92, v97, v98, v99, v100, v101, v102, v103, v105, v108, v109, v110, v111;
    u32 v113, v115, v116, v117, v118, v124, v128;
    u8 v9, v11, v12, v13, v29, v31, v32, v44, v46, v51, v52, v57, v59, v60, v65, v67, v68, v73;
    u8 v79, v84, v85, v87, v88, v93, v96, v104, v106, v107, v112, v114, v119, v120;
    u16 v19, v20, v28, v30, v34, v36, v37, v43, v45, v47, v48, v49, v50;
    v2 = 2;
    v3 = v1 / v2;
    v4 = v0 + v3;
    v5 = 0;
    MEM(u32, v4 + 32) = v5;
    v6 = 2;
    v7 = v3 / v6;
    v8 = v7;
    MEM(u32, v4 + 8) = v8;
    v9 = 0;
    MEM(u8, v4 + 66) = v9;
    v10 = 0;
    MEM(u64, v4 + 72) = v10;
    goto block1;
block1:
    v11 = MEM(u8, v4 + 66);
    v12 = 0;
    v13 = v11 == v12;
    if (v13) {
        goto block2;
    } else {
        goto block3;
    }
block2:
    v14 = MEM(u32, v4 + 32);
    v15 = 0x1fffe;
    v16 = v14 & v15;
    v17 = v16;
    v18 = v0 + v17;
    v19 = MEM(u16, v18);
    v20 = __builtin_bswap16(v19);
    v21 = 2;
    v22 = v14 + v21;
    MEM(u32, v4 + 32) = v22;
    v23 = MEM(u32, v4);
    v24 = 0xffff0000;
    v25 = v23 & v24;
    v26 = v20;
    v27 = v25 | v26;
    MEM(u32, v4) = v27;
    v28 = 0;
    v29 = (i16)v20 < (i16)v28;
    MEM(u8, v4 + 65) = v29;
    v30 = 0;
    v31 = v20 == v30;
    MEM(u8, v4 + 66) = v31;
    v32 = 0;
    MEM(u8, v4 + 67) = v32;
    MEM(u8, v4 + 68) = v32;
    v33 = MEM(u32, v4);
    v34 = v33;
    v35 = MEM(u32, v4 + 4);
    v36 = v35;
    v37 = (u32)v36 + v34;
    v38 = MEM(u32, v4 + 4);
    v39 = 0xffff0000;
    v40 = v38 & v39;
    v41 = v37;
    v42 = v40 | v41;
    MEM(u32, v4 + 4) = v42;
    v43 = 0;
    v44 = (i16)v37 < (i16)v43;
    MEM(u8, v4 + 65) = v44;
    v45 = 0;
    v46 = v37 == v45;
    MEM(u8, v4 + 66) = v46;
    v47 = (u32)v34 ^ v37;
    v48 = (u32)v36 ^ v37;
    v49 = (u32)v47 & v48;
    v50 = 0;
    v51 = (i16)v49 < (i16)v50;
    MEM(u8, v4 + 67) = v51;
    v52 = v37 < v36;
    MEM(u8, v4 + 68) = v52;
    MEM(u8, v4 + 64) = v52;
    v53 = MEM(u32, v4 + 12);
    v54 = MEM(u32, v4 + 4);
    v55 = v53 ^ v54;
    MEM(u32, v4 + 12) = v55;
    v56 = 0;
    v57 = (i32)v55 < (i32)v56;
    MEM(u8, v4 + 65) = v57;
    v58 = 0;
    v59 = v55 == v58;
    MEM(u8, v4 + 66) = v59;
    v60 = 0;
    MEM(u8, v4 + 67) = v60;
    MEM(u8, v4 + 68) = v60;
    v61 = MEM(u32, v4);
    v62 = 3;
    v63 = v61 >> (v62 & 31);
    MEM(u32, v4) = v63;
    v64 = 0;
    v65 = (i32)v63 < (i32)v64;
    MEM(u8, v4 + 65) = v65;
    v66 = 0;
    v67 = v63 == v66;
    MEM(u8, v4 + 66) = v67;
    v68 = 0;
    MEM(u8, v4 + 67) = v68;
    v69 = 2;
    v70 = v61 >> (v69 & 31);
    v71 = 1;
    v72 = v70 & v71;
    v73 = v72;
    MEM(u8, v4 + 68) = v73;
    MEM(u8, v4 + 64) = v73;
    v74 = MEM(u32, v4);
    v75 = MEM(u32, v4 + 16);
    v76 = v75;
    v77 = v74;
    v78 = v76 + v77;
    v79 = MEM(u8, v4 + 64);
    v80 = v79;
    v81 = v78 + v80;
    v82 = v81;
    MEM(u32, v4 + 16) = v82;
    v83 = 0;
    v84 = (i32)v82 < (i32)v83;
    MEM(u8, v4 + 65) = v84;
    v85 = MEM(u8, v4 + 66);
    v86 = 0;
    v87 = v82 == v86;
    v88 = (u32)v85 & v87;
    MEM(u8, v4 + 66) = v88;
    v89 = v74 ^ v82;
    v90 = v75 ^ v82;
    v91 = v89 & v90;
    v92 = 0;
    v93 = (i32)v91 < (i32)v92;
    MEM(u8, v4 + 67) = v93;
    v94 = 32;
    v95 = v81 >> (v94 & 63);
    v96 = v95;
    MEM(u8, v4 + 68) = v96;
    MEM(u8, v4 + 64) = v96;
    v97 = MEM(u32, v4 + 12);
    v98 = 16;
    v99 = v97 << (v98 & 31);
    v100 = 16;
    v101 = v97 >> (v100 & 31);
    v102 = v99 | v101;
    MEM(u32, v4 + 12) = v102;
    v103 = 0;
    v104 = (i32)v102 < (i32)v103;
    MEM(u8, v4 + 65) = v104;
    v105 = 0;
    v106 = v102 == v105;
    MEM(u8, v4 + 66) = v106;
    v107 = 0;
    MEM(u8, v4 + 67) = v107;
    MEM(u8, v4 + 68) = v107;
    v108 = MEM(u32, v4 + 8);
    v109 = 1;
    v110 = v108 - v109;
    MEM(u32, v4 + 8) = v110;
    v111 = 0;
    v112 = (i32)v110 < (i32)v111;
    MEM(u8, v4 + 65) = v112;
    v113 = 0;
    v114 = v110 == v113;
    MEM(u8, v4 + 66) = v114;
    v115 = v108 ^ v109;
    v116 = v108 ^ v110;
    v117 = v115 & v116;
    v118 = 0;
    v119 = (i32)v117 < (i32)v118;
    MEM(u8, v4 + 67) = v119;
    v120 = v108 < v109;
    MEM(u8, v4 + 68) = v120;
    MEM(u8, v4 + 64) = v120;
    v121 = MEM(u64, v4 + 72);
    v122 = 68;
    v123 = v121 + v122;
    MEM(u64, v4 + 72) = v123;
    goto block1;
block3:
    v124 = MEM(u32, v4 + 12);
    v125 = v124;
    v126 = 32;
    v127 = v125 << (v126 & 63);
    v128 = MEM(u32, v4 + 16);
    v129 = v128;
    v130 = v127 | v129;
    v131 = MEM(u64, v4 + 72);
    v132 = v130 + v131;
    return v132;
}

// Tagged values: fills an array with fixnums and a few nils, then runs s = (s + x * pass) & 0xffffff over it eight
// times, with guards.
u64 fixnum_passes(u8 *v0, u64 v1) {
    u8 *v4, *v12, *v27, *v46;
    u64 v2, v3, v5, v6, v7, v8, v10, v11, v14, v15, v16, v17, v19, v20, v21, v22, v23, v24;
    u64 v25, v26, v28, v29, v30, v31, v32, v33, v34, v36, v37, v38, v39, v40, v41, v42, v44, v45;
    u64 v47, v48, v50, v51, v52, v54, v55, v56, v59, v60, v61, v62, v63, v64, v65, v66, v67, v69;
    u64 v70, v71, v72, v73, v74, v75, v77, v78, v79, v82, v83, v84, v85, v86, v87, v88, v89, v90;
    u64 v92, v93, v94, v95, v96, v97, v98, v100, v101, v102, v103, v104, v105, v106, v107, v108, v109, v110;
    u64 v111, v112, v113, v114, v115;
    u8 v9, v18, v35, v43, v49, v53, v57, v58, v68, v76, v80, v81, v91, v99;
    u16 v13;
    v2 = 2;
    v3 = v1 / v2;
    v4 = v0 + v3;
    v5 = 16;
    v6 = v3 / v5;
    v7 = 0;
    v8 = v7;
    goto block1;
block1:
    v9 = v8 < v6;
    if (v9) {
        goto block2;
    } else {
        goto block3;
    }
block2:
    v10 = 2;
    v11 = v8 * v10;
    v12 = v0 + v11;
    v13 = MEM(u16, v12);
    v14 = (i16)v13;
    v15 = 255;
    v16 = v14 & v15;
    v17 = 0;
    v18 = v16 == v17;
    v19 = 4;
    v20 = 1;
    v21 = v14 << (v20 & 63);
    v22 = 1;
    v23 = v21 | v22;
    v24 = v18 ? v19 : v23;
    v25 = 8;
    v26 = v8 * v25;
    v27 = v4 + v26;
    MEM(u64, v27) = v24;
    v28 = 1;
    v29 = v8 + v28;
    v8 = v29;
    goto block1;
block3:
    v30 = 1;
    v31 = 1;
    v32 = v31;
    v33 = v30;
    goto block4;
block4:
    v34 = 9;
    v35 = v32 < v34;
    if (v35) {
        goto block5;
    } else {
        goto block16;
    }
block5:
    v36 = 1;
    v37 = v32 << (v36 & 63);
    v38 = 1;
    v39 = v37 | v38;
    v40 = 0;
    v41 = v40;
    v42 = v33;
    goto block6;
block6:
    v43 = v41 < v6;
    if (v43) {
        goto block7;
    } else {
        goto block15;
    }
block7:
    v44 = 8;
    v45 = v41 * v44;
    v46 = v4 + v45;
    v47 = MEM(u64, v46);
    v48 = 4;
    v49 = v47 != v48;
    if (v49) {
        goto block8;
    } else {
        v108 = v42;
        goto block14;
    }
block8:
    v50 = 1;
    v51 = v47 & v50;
    v52 = 0;
    v53 = v51 != v52;
    v54 = 1;
    v55 = v39 & v54;
    v56 = 0;
    v57 = v55 != v56;
    v58 = (u32)v53 & v57;
    if (v58) {
        goto block9;
    } else {
        goto block17;
    }
block9:
    v59 = 1;
    v60 = (i64)v47 >> (v59 & 63);
    v61 = 1;
    v62 = (i64)v39 >> (v61 & 63);
    v63 = v60 * v62;
    v64 = 1;
    v65 = v63 << (v64 & 63);
    v66 = 1;
    v67 = (i64)v65 >> (v66 & 63);
    v68 = v67 == v63;
    if (v68) {
        goto block10;
    } else {
        goto block17;
    }
block10:
    v69 = 1;
    v70 = v63 << (v69 & 63);
    v71 = 1;
    v72 = v70 | v71;
    v73 = 1;
    v74 = v42 & v73;
    v75 = 0;
    v76 = v74 != v75;
    v77 = 1;
    v78 = v72 & v77;
    v79 = 0;
    v80 = v78 != v79;
    v81 = (u32)v76 & v80;
    if (v81) {
        goto block11;
    } else {
        goto block17;
    }
block11:
    v82 = 1;
    v83 = (i64)v42 >> (v82 & 63);
    v84 = 1;
    v85 = (i64)v72 >> (v84 & 63);
    v86 = v83 + v85;
    v87 = 1;
    v88 = v86 << (v87 & 63);
    v89 = 1;
    v90 = (i64)v88 >> (v89 & 63);
    v91 = v90 == v86;
    if (v91) {
        goto block12;
    } else {
        goto block17;
    }
block12:
    v92 = 1;
    v93 = v86 << (v92 & 63);
    v94 = 1;
    v95 = v93 | v94;
    v96 = 1;
    v97 = v95 & v96;
    v98 = 0;
    v99 = v97 != v98;
    if (v99) {
        goto block13;
    } else {
        goto block17;
    }
block13:
    v100 = 1;
    v101 = (i64)v95 >> (v100 & 63);
    v102 = 0xffffff;
    v103 = v101 & v102;
    v104 = 1;
    v105 = v103 << (v104 & 63);
    v106 = 1;
    v107 = v105 | v106;
    v108 = v107;
    goto block14;
block14:
    v109 = 1;
    v110 = v41 + v109;
    v41 = v110;
    v42 = v108;
    goto block6;
block15:
    v111 = 1;
    v112 = v32 + v111;
    v32 = v112;
    v33 = v42;
    goto block4;
block16:
    v113 = 1;
    v114 = (i64)v33 >> (v113 & 63);
    return v114;
block17:
    v115 = 0;
    return v115;
}

// Codec: compresses 16-bit samples to G.711 mu-law bytes.
u64 mulaw_encode(u8 *v0, u64 v1) {
    u8 *v4, *v14, *v47;
    u64 v2, v3, v5, v6, v7, v8, v9, v10, v12, v13, v48, v49, v50, v51;
    u8 v11, v22, v26, v46;
    u16 v15;
    u32 v16, v17, v18, v19, v20, v21, v23, v24, v25, v27, v28, v29, v30, v31, v32, v33, v34, v35;
    u32 v36, v37, v38, v39, v40, v41, v42, v43, v44, v45;
    v2 = 2;
    v3 = v1 / v2;
    v4 = v0 + v3;
    v5 = 4;
    v6 = v3 / v5;
    v7 = 0;
    v8 = 0;
    v9 = v8;
    v10 = v7;
    goto block1;
block1:
    v11 = v9 < v6;
    if (v11) {
        goto block2;
    } else {
        goto block3;
    }
block2:
    v12 = 2;
    v13 = v9 * v12;
    v14 = v0 + v13;
    v15 = MEM(u16, v14);
    v16 = (i16)v15;
    v17 = 8;
    v18 = v16 >> (v17 & 31);
    v19 = 128;
    v20 = v18 & v19;
    v21 = 0;
    v22 = (i32)v16 < (i32)v21;
    v23 = -v16;
    v24 = v22 ? v23 : v16;
    v25 = 0x7f7b;
    v26 = (i32)v24 > (i32)v25;
    v27 = 0x7f7b;
    v28 = v26 ? v27 : v24;
    v29 = 132;
    v30 = v28 + v29;
    v31 = 31;
    v32 = v30 ? __builtin_clz(v30) : 32;
    v33 = v31 - v32;
    v34 = 7;
    v35 = v33 - v34;
    v36 = 4;
    v37 = v35 << (v36 & 31);
    v38 = v20 | v37;
    v39 = 3;
    v40 = v35 + v39;
    v41 = v30 >> (v40 & 31);
    v42 = 15;
    v43 = v41 & v42;
    v44 = v38 | v43;
    v45 = ~v44;
    v46 = v45;
    v47 = v4 + v9;
    MEM(u8, v47) = v46;
    v48 = v46;
    v49 = v10 + v48;
    v50 = 1;
    v51 = v9 + v50;
    v9 = v51;
    v10 = v49;
    goto block1;
block3:
    return v10;
}

// Codec, nested: turns 8x8 tiles of four bit planes into a linear image of palette indices, 32 tiles wide.
u64 planar_tiles(u8 *v0, u64 v1) {
    u8 *v4, *v19, *v22, *v80;
    u64 v2, v3, v5, v6, v7, v8, v9, v10, v12, v13, v14, v15, v17, v18, v20, v21, v31, v32;
    u64 v33, v34, v67, v68, v69, v70, v71, v72, v73, v74, v75, v76, v77, v78, v79, v81, v82, v83;
    u64 v84, v85, v86, v87, v88;
    u8 v11, v16, v23, v25, v27, v29, v35, v66;
    u32 v24, v26, v28, v30, v36, v37, v38, v39, v40, v41, v42, v43, v44, v45, v46, v47, v48, v49;
    u32 v50, v51, v52, v53, v54, v55, v56, v57, v58, v59, v60, v61, v62, v63, v64, v65;
    v2 = 2;
    v3 = v1 / v2;
    v4 = v0 + v3;
    v5 = 0x100;
    v6 = v3 / v5;
    v7 = 0;
    v8 = 0;
    v9 = v8;
    v10 = v7;
    goto block1;
block1:
    v11 = v9 < v6;
    if (v11) {
        goto block2;
    } else {
        goto block9;
    }
block2:
    v12 = 0;
    v13 = v12;
    v14 = v10;
    goto block3;
block3:
    v15 = 8;
    v16 = v13 < v15;
    if (v16) {
        goto block4;
    } else {
        goto block8;
    }
block4:
    v17 = 32;
    v18 = v9 * v17;
    v19 = v0 + v18;
    v20 = 2;
    v21 = v13 * v20;
    v22 = v19 + v21;
    v23 = MEM(u8, v22);
    v24 = v23;
    v25 = MEM(u8, v22 + 1);
    v26 = v25;
    v27 = MEM(u8, v22 + 16);
    v28 = v27;
    v29 = MEM(u8, v22 + 17);
    v30 = v29;
    v31 = 0;
    v32 = v31;
    v33 = v14;
    goto block5;
block5:
    v34 = 8;
    v35 = v32 < v34;
    if (v35) {
        goto block6;
    } else {
        goto block7;
    }
block6:
    v36 = 7;
    v37 = v32;
    v38 = v36 - v37;
    v39 = v24 >> (v38 & 31);
    v40 = 1;
    v41 = v39 & v40;
    v42 = v26 >> (v38 & 31);
    v43 = 1;
    v44 = v42 & v43;
    v45 = 1;
    v46 = v44 << (v45 & 31);
    v47 = v41 | v46;
    v48 = v28 >> (v38 & 31);
    v49 = 1;
    v50 = v48 & v49;
    v51 = 2;
    v52 = v50 << (v51 & 31);
    v53 = v47 | v52;
    v54 = v30 >> (v38 & 31);
    v55 = 1;
    v56 = v54 & v55;
    v57 = 3;
    v58 = v56 << (v57 & 31);
    v59 = v53 | v58;
    v60 = v9;
    v61 = 7;
    v62 = v60 & v61;
    v63 = 4;
    v64 = v62 << (v63 & 31);
    v65 = v59 | v64;
    v66 = v65;
    v67 = 32;
    v68 = v9 / v67;
    v69 = 8;
    v70 = v68 * v69;
    v71 = v70 + v13;
    v72 = 0x100;
    v73 = v71 * v72;
    v74 = 32;
    v75 = v9 % v74;
    v76 = 8;
    v77 = v75 * v76;
    v78 = v73 + v77;
    v79 = v78 + v32;
    v80 = v4 + v79;
    MEM(u8, v80) = v66;
    v81 = v65;
    v82 = v33 + v81;
    v83 = 1;
    v84 = v32 + v83;
    v32 = v84;
    v33 = v82;
    goto block5;
block7:
    v85 = 1;
    v86 = v13 + v85;
    v13 = v86;
    v14 = v33;
    goto block3;
block8:
    v87 = 1;
    v88 = v9 + v87;
    v9 = v88;
    v10 = v14;
    goto block1;
block9:
    return v10;
}
